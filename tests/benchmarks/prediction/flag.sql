\set topic random(1, 60000)
BEGIN;
SELECT m.id AS keeper FROM topic t JOIN board b ON b.id = t.board JOIN member m ON m.id = b.keeper WHERE t.id = :topic \gset
INSERT INTO notice (member) VALUES (:keeper);
COMMIT;
