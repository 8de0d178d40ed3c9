\set board random(1, 10)
\set member random(1, 40000)
BEGIN;
SELECT tickets FROM board WHERE id = :board FOR UPDATE;
UPDATE member SET karma = karma + 1 WHERE id = :member;
UPDATE board SET tickets = tickets + 1 WHERE id = :board;
COMMIT;
