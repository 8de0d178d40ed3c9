\set topic random(1, 60000)
\set author random(1, 40000)
BEGIN;
SELECT count(*) FROM tag WHERE topic = :topic;
INSERT INTO post (topic, author) VALUES (:topic, :author);
INSERT INTO notice (member) VALUES (:author);
COMMIT;
