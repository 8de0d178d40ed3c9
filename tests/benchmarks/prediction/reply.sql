\set topic random(1, 60000)
\set author random(1, 40000)
INSERT INTO post (topic, author) VALUES (:topic, :author);
