BEGIN;
UPDATE items SET val = val + 1 WHERE id = :client_id + 1;
\sleep 10 s
COMMIT;
