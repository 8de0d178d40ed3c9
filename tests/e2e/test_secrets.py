"""Nothing private reaches a draft, a result or a report. Private text is marked ZQ."""

import json
import random
import re

import pytest

SCHEMA = """
CREATE SCHEMA app AUTHORIZATION {name};
CREATE TYPE app.state AS ENUM ('new', {comment} 'done');
CREATE TABLE app.users (id bigint PRIMARY KEY, {comment} email text, visits int DEFAULT 0, state app.state);
CREATE TABLE app.audit (id bigserial PRIMARY KEY, uid bigint REFERENCES app.users, {comment} msg text);
CREATE FUNCTION app.count_visit(u bigint) RETURNS void {comment} LANGUAGE plpgsql AS $body$ BEGIN {comment}
  /* xactsim: cpu=200us */ UPDATE app.users SET visits = visits + 1 {comment} WHERE id = u; END $body$;
CREATE FUNCTION app.stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN -- {mark} it''s
  RETURN NEW; END';
CREATE TRIGGER stamp BEFORE INSERT ON app.audit FOR EACH ROW EXECUTE FUNCTION app.stamp();
"""
ANYWHERE = """
{comment}
COMMENT ON TABLE app.users IS {text};
SECURITY LABEL ON TABLE app.users IS {text};
ALTER TABLE app.users OWNER TO {name};
GRANT SELECT ON app.users TO {name};
GRANT MAINTAIN ON app.users TO {name};
CREATE ROLE {name} PASSWORD {text};
ALTER DATABASE d SET app.key = {text};
SET app.key = {text};
SELECT set_config('app.key', {text}, false);
SELECT cron.schedule('* * * * *', {text});
\\connect {mark}
\\set password {mark}
CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host {text});
CREATE USER MAPPING FOR {name} SERVER s OPTIONS (password {text});
CREATE SUBSCRIPTION s CONNECTION {text} PUBLICATION p;
CREATE FOREIGN TABLE far{n} (a int) SERVER s OPTIONS (program {text}); ALTER TABLE far{n} ADD CHECK (a::text <> {text});
CREATE POLICY p{n} ON app.users USING (email = {text});
CREATE VIEW unused{n} AS SELECT {text} FROM app.users;
CREATE MATERIALIZED VIEW kept{n} AS SELECT {text} AS a; CREATE INDEX ON kept{n} (a) WHERE a <> {text};
CREATE FUNCTION unused{n}() RETURNS text LANGUAGE sql AS $f$ SELECT {text} $f$;
CREATE FUNCTION email(n{n} int) RETURNS text LANGUAGE plpython3u AS $f$ return "{mark}" $f$;
CREATE PROCEDURE p{n}() BEGIN ATOMIC SELECT {text}; END;
CREATE TYPE t{n} AS ENUM ({text});
CREATE DOMAIN d{n} AS text DEFAULT {text};
CREATE TABLE keys{n} (k text DEFAULT {text}, CHECK (k <> {text}::text)); INSERT INTO keys{n} VALUES ({text});
CREATE TABLE hook{n} (k text); CREATE TRIGGER h AFTER INSERT ON hook{n} EXECUTE FUNCTION app.stamp({text});
CREATE TABLE copied{n} (k text); COPY copied{n} FROM stdin;\\n{mark}\\n\\.
DO $d$ BEGIN PERFORM {text}; END $d$;
""".strip().split("\n")
ROWS = ["COPY app.users (id, email) FROM stdin;\n1\t{mark}\n2\t{mark}\n\\.",
        "INSERT INTO app.users VALUES (3, {text});", "INSERT INTO app.users SELECT 4, {text};"]

SUCCEEDING = """
SELECT email AS {name} FROM app.users {comment} WHERE id = {id}
SELECT {name}.email FROM app.users {name} WHERE {name}.id = {id}
SELECT email {name} FROM app.users WHERE id = {id} ORDER BY {name}
WITH {name} AS (SELECT email FROM app.users WHERE id = {id}) SELECT * FROM {name}
SELECT * FROM (SELECT email FROM app.users WHERE id = {id}) AS s({name})
UPDATE app.users SET email = {text} WHERE id = {id} RETURNING id AS {name}
INSERT INTO app.audit (uid, msg) VALUES ({id}, {text})
SELECT app.count_visit({id})
SELECT pg_notify({text}, {text})
NOTIFY {name}, {text}
LISTEN {name}
BEGIN; SAVEPOINT {name}; SELECT email FROM app.users WHERE email = {text} AND id = {id}; RELEASE {name}; COMMIT
DO $d$ BEGIN {comment} PERFORM 1 FROM app.users {name} WHERE id = {id}; NOTIFY {name}; RAISE NOTICE {text}; END $d$
SET application_name = {text}
ALTER ROLE {name} PASSWORD {text}
""".strip().split("\n")
FAILING = """
SELECT * FROM app.users WHERE email = {name}
SELECT * FROM {name}
SELECT {name}(1)
SELECT 1::{name}
SELECT nextval('{mark}')
INSERT INTO app.audit (msg) VALUES (O'{mark} x {mark}')
UPDATE app.users SET {name} = 1 WHERE id = {id}
SELECT {name}; SELECT 1
BEGIN {name}
DO $d$ BEGIN PERFORM {name}; END $d$
""".strip().split("\n")


def planted(template, draw):
    mark = f"ZQ{draw.choice('abcdefgh')}{draw.choice('abcdefgh')}"
    texts = [f"'{mark}'", f"'it''s {mark}'", f"E'\\t{mark}'", f"$q${mark}$q$"]
    return template.replace("\\n", "\n").format(
        mark=mark, n=draw.randrange(10**9), id=draw.randint(1, 50), text=draw.choice(texts),
        name=draw.choice([mark, f'"{mark}"', f'"{mark}@example.com"']),
        comment=draw.choice([f"/* {mark} */", f"-- {mark}\n", f"/* /* it's */ {mark}\n*/"]))


def schema(draw, rows):
    extras = draw.sample(ANYWHERE + rows, len(ANYWHERE + rows))
    return "\n".join(planted(part, draw) for part in [SCHEMA, *extras]) + "\n"


def log(draw):
    """As under either log_statement or log_min_duration_statement."""
    has_durations = draw.random() < 0.5
    lines = []
    for at, template in enumerate(draw.sample(3 * SUCCEEDING + FAILING, 3 * len(SUCCEEDING) + len(FAILING))):
        sql = planted(template, draw).replace("\n", "\n\t")
        prefix = f"2027-01-02 10:00:{at // 10:02}.{at % 10}00 UTC [{100 + at % 3}] ZQuser@ZQdb "
        if not has_durations:
            lines.append(f"{prefix}LOG:  statement: {sql}")
        elif template not in FAILING:
            lines.append(f"{prefix}LOG:  duration: 0.100 ms  statement: {sql}")
        if template in FAILING:
            lines += [f'{prefix}ERROR:  column "ZQ" does not exist', f"{prefix}STATEMENT:  {sql}"]
    return "\n".join(lines) + "\n"


def leaks(xactsim, *folders, printed=""):
    texts = {path: path.read_text() for folder in folders for path in (xactsim.folder / folder).iterdir()}
    assert texts
    return [(name, found) for name, text in (texts | {"printed": printed}).items()
            for found in re.findall(r".{0,40}(?:ZQ|example\.com|DEADBEEF).{0,10}", text, re.I)]


@pytest.mark.parametrize("seed", range(12))
def test_no_position_of_a_schema_or_a_log_reaches_a_draft(xactsim, seed):
    draw = random.Random(seed)
    given = ["--schema", xactsim.write("dump.sql", schema(draw, ROWS))] if seed % 3 else []

    done = xactsim("import", xactsim.write("server.log", log(draw)), *given)

    assert leaks(xactsim, "imported", printed=done.stdout + done.stderr) == []
    scripts = " ".join(path.read_text() for path in (xactsim.folder / "imported").glob("*.sql"))
    assert all(kept in scripts for kept in ("count_visit(", "UPDATE app.users SET email", "alias_1", "NOTIFY channel"))
    assert xactsim.json("run", "imported", "--set", "duration=20s")["servers"]["primary"]["xids"]["top"] > 0


SCRIPT = """{comment}
\\set id random(1, 3)
BEGIN; {comment}
SELECT {comment} app.count_visit(:id);
DO $$ BEGIN {comment} INSERT INTO app.audit (uid) VALUES (1); END $$;
COMMIT; {comment}
"""


@pytest.mark.parametrize("seed", range(8))
def test_a_result_repeats_with_no_more_than_it_needs(xactsim, seed):
    draw = random.Random(seed)
    xactsim.write("dump.sql", schema(draw, ["INSERT INTO app.users VALUES (1), (2), (3);"]))
    xactsim.write("work.sql", planted(SCRIPT, draw))
    xactsim.write("postgresql.conf", "primary_conninfo = 'password=ZQ'\nsynchronous_standby_names = ZQ\n")

    xactsim("bench", "-c", 4, "-t", 30, "-f", "work.sql", "--schema", "dump.sql", "--conf", "postgresql.conf",
            "--out", "r", "--trace", "r/trace.json")

    assert leaks(xactsim, "r") == []
    first, again = json.loads((xactsim.folder / "r" / "result.json").read_text()), xactsim.json("run", "r")
    for key in ("groups", "servers", "findings", "verdict", "files"):
        assert again[key] == first[key], key
    assert first["groups"]["clients"]["latency_ms"]["mean"] > 0.2, "the hint is kept"


def test_a_function_that_is_reached_by_a_pasted_or_executed_name_is_kept(xactsim):
    functions = "".join(f"CREATE FUNCTION {name}() RETURNS int LANGUAGE sql AS 'SELECT 1';\n"
                        for name in ("shard_1", "given", "by_row", "daily_job", "on_2", '"Odd name!"', "zq"))
    xactsim.write("dump.sql", functions + """CREATE TABLE jobs (name text);\nCOPY jobs FROM stdin;\nby_row\n\\.
CREATE FUNCTION work() RETURNS void LANGUAGE plpgsql AS $$ DECLARE f text; BEGIN SELECT name INTO f FROM jobs;
  EXECUTE 'SELECT ' || f || '()'; EXECUTE format('SELECT %s_job()', 'daily');
  EXECUTE 'SELECT on_' || 2 || '()'; END $$;""")
    xactsim.write("work.sql", '\\set n 1\nSELECT shard_:n();\nSELECT :f();\nSELECT work(), "Odd name!"();\n')
    xactsim("bench", "-t", 1, "-D", "f=given", "-f", "work.sql", "--schema", "dump.sql", "--out", "r")

    assert xactsim.json("run", "r")["groups"]["clients"]["transactions"] == 1
    assert leaks(xactsim, "r") == []


def test_a_report_shows_no_rows_and_no_secret_of_an_older_result(xactsim, root):
    dump = root / "tests" / "data" / "secrets" / "with-rows.sql"
    xactsim.write("read.sql", "SELECT name FROM users WHERE id = 1;\n")
    result = xactsim.json("bench", "-t", 5, "-f", "read.sql", "--schema", dump)
    result["files"] = {"read.sql": "-- ZQ\nSELECT name FROM users WHERE id = 1;\n", str(dump): dump.read_text()}

    xactsim("report", xactsim.write("old.json", result), "--out", "shown/report.html")

    assert leaks(xactsim, "shown") == []
    assert "CREATE TABLE public.users" in (xactsim.folder / "shown" / "report.html").read_text()


@pytest.mark.parametrize("arguments", [("simple.log", "--schema", "schema-only.sql"), ("addresses.log",),
                                       ("simple.log", "--schema", "with-rows.sql"), ("--stats", "activity.csv")])
def test_real_dumps_logs_and_samples_leave_nothing(xactsim, root, arguments):
    done = xactsim("import", *arguments, "--out", xactsim.folder / "draft", cwd=root / "tests" / "data" / "secrets")
    xactsim("run", "draft", "--set", "duration=1s", "--out", "r")
    xactsim("report", "r", "--advice", "off")

    assert leaks(xactsim, "draft", "r", printed=done.stdout) == []


def test_a_draft_keeps_the_number_of_a_dumps_rows(xactsim, root):
    data = root / "tests" / "data" / "secrets"
    xactsim.write("dump.sql", "CREATE TABLE users (id bigint PRIMARY KEY, name text, pin int);\n" +
                  "".join(f"INSERT INTO users VALUES ({n}, 'ZQ', 1);\n" for n in range(1, 778)))
    xactsim("import", data / "simple.log", "--schema", "dump.sql")

    assert xactsim.json("run", "imported", "--set", "duration=1s")["tables"]["users"]["live_rows"] == 777
