\set topic random(1, 60000)
BEGIN;
DELETE FROM tag WHERE topic = :topic;
INSERT INTO tag VALUES (:topic, 1), (:topic, 2), (:topic, 3);
COMMIT;
