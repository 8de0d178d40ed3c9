CREATE TABLE member (id int PRIMARY KEY, karma int, posts int);
INSERT INTO member SELECT g, 0, 0 FROM generate_series(1, 40000) AS g;
CREATE TABLE board (id int PRIMARY KEY, keeper int, tickets int);
INSERT INTO board SELECT g, g * 13, 0 FROM generate_series(1, 2000) AS g;
CREATE TABLE topic (id int PRIMARY KEY, board int);
INSERT INTO topic SELECT g, g % 2000 + 1 FROM generate_series(1, 60000) AS g;
CREATE TABLE post (id bigserial PRIMARY KEY, topic int, author int);
CREATE TABLE notice (id bigserial PRIMARY KEY, member int);
CREATE TABLE tag (topic int, label int);
INSERT INTO tag SELECT g % 60000 + 1, g FROM generate_series(1, 180000) AS g;
CREATE INDEX ON tag (topic);
CREATE TABLE mail (id bigserial PRIMARY KEY, member int);

CREATE FUNCTION count_post() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE member SET posts = posts + 1 WHERE id = NEW.author;
    RETURN NEW;
END
$$;
CREATE TRIGGER count_post AFTER INSERT ON post FOR EACH ROW EXECUTE FUNCTION count_post();
ANALYZE;
