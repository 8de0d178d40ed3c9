"""Input past a documented limit, or that could never end, gets its message under a cap on memory and CPU time."""

import json
import resource

import pytest
from conftest import long_if

MIB = 1 << 20
CLIENTS = {"a": {"builtin": "select-only", "transactions": 1}}
RUN_SCRIPT = {"clients": {"a": {"script": "a.sql", "transactions": 1}}}
WITH_SCHEMA = {**RUN_SCRIPT, "schema": {"file": "schema.sql"}}
WITH_CONF = {"clients": CLIENTS, "postgres": {"conf": "a.conf"}}


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (2048 * MIB, 2048 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def scenario(**keys):
    return lambda: {"s.json": {"clients": CLIENTS, **keys}}


def script(text, **keys):
    return lambda: {"s.json": {**RUN_SCRIPT, **keys}, "a.sql": text()}


def schema(text, statement="SELECT 1;"):
    return lambda: {"s.json": WITH_SCHEMA, "schema.sql": text(), "a.sql": statement}


def nested_views():
    return "CREATE VIEW v0 AS SELECT 1 AS a;" + "".join(
        f"CREATE VIEW v{n + 1} AS SELECT a FROM v{n};\n" for n in range(1000))


def doubling_views():
    return "CREATE VIEW v0 AS SELECT 1 AS a;" + "".join(
        f"CREATE VIEW v{n + 1} AS SELECT a FROM v{n} UNION ALL SELECT a FROM v{n};\n" for n in range(40))


def doubling_includes():
    return {"s.json": WITH_CONF, "a.conf": "include '1.conf'\n", "9.conf": ""} | {
        f"{n}.conf": f"include '{n + 1}.conf'\n" * 20 for n in range(1, 9)}


CASES = {
    "large scenario": (lambda: {"s.json": " " * (65 * MIB) + json.dumps({"clients": CLIENTS})}, "64"),
    "large script": (script(lambda: "SELECT 1;\n" * (2 * MIB)), "16"),
    "endless script": (scenario(clients={"a": {"script": "/dev/zero", "transactions": 1}}), "/dev/zero"),
    "deep JSON": (lambda: {"s.json": "[" * MIB}, "64"),
    "many keys": (lambda: {"s.json": {"clients": CLIENTS, "parameters": {f"p{n}": n for n in range(20_000)}}}, "10"),
    "many values": (lambda: {"s.json": '{"assumptions": [' + "0," * 5_000_000 + "0]}"}, "values"),
    "conf that includes itself": (lambda: {"s.json": WITH_CONF, "a.conf": "include 'a.conf'\n"}, "a.conf:1"),
    "conf includes that multiply": (doubling_includes, "files"),
    "many groups": (scenario(clients={f"g{n}": CLIENTS["a"] for n in range(1001)}), "1000"),
    "many clients": (scenario(clients={name: {**CLIENTS["a"], "count": 60_000} for name in "ab"}), "100000"),
    "many cores": (scenario(machine={"cores": 4097}), "4096"),
    "large scale": (scenario(schema={"pgbench_scale": 1_000_001}), "1000000"),
    "long run": (scenario(duration="21d"), "20 days"),
    "many intervals": (scenario(duration="1s", interval="1ns"), "interval"),
    "many repeats": (script(lambda: "\\repeat 1000000000000\nSELECT 1;\n\\endrepeat\n"), "a.sql:1"),
    "repeats that multiply": (script(lambda: "\\repeat 1000\n" * 5 + "\\set a 1\n" + "\\endrepeat\n" * 5), "a.sql:"),
    "deep conditions": (script(lambda: "\\if true\n" * 100_000 + "SELECT 1;\n" + "\\endif\n" * 100_000), "a.sql:"),
    "deep pgbench expression": (script(lambda: "\\set a " + "(" * MIB + "1" + ")" * MIB + "\nSELECT 1;"), "a.sql:1"),
    "long pgbench expression": (script(lambda: "\\set a 1" + "+1" * MIB + "\nSELECT 1;"), "a.sql:1"),
    "deep SQL expression": (script(lambda: "SELECT " + "(" * MIB + "1" + ")" * MIB + ";"), "a.sql:1"),
    "long SQL expression": (script(lambda: "SELECT 1" + "+1" * MIB + ";"), "a.sql:1"),
    "deep subqueries": (script(lambda: "SELECT " + "(SELECT " * 2000 + "1" + ")" * 2000 + ";"), "a.sql:1"),
    "columns that multiply": (script(lambda: "SELECT a + a AS a FROM (" * 30 + "SELECT tid AS a FROM pgbench_tellers"
                                     + ") AS s" * 30), "a.sql:1"),
    "deep blocks": (script(lambda: "DO $$" + " BEGIN" * 5000 + " NULL;" + " END;" * 5000 + "$$;"), "a.sql:1"),
    "deep views": (schema(nested_views, "SELECT a FROM v1000;"), ".sql:"),
    "views that multiply": (schema(doubling_views, "SELECT a FROM v40;"), ".sql:"),
    "many first rows": (schema(lambda: "CREATE TABLE t (a bigint);\n"
                               "INSERT INTO t SELECT generate_series(1, 200000000000);"), "schema.sql:2"),
    "a sort of one row too many": (script(lambda: "SELECT g FROM generate_series(1, 5000001) AS g ORDER BY -g;"),
                                   "a.sql:1"),
    "many distinct rows": (script(lambda: "SELECT count(DISTINCT g) FROM generate_series(1, 100000000) AS g;"),
                           "a.sql:1"),
    "endless scan": (script(lambda: "SELECT count(*) FROM generate_series(1, 1000000000000000);"), "a.sql:1"),
    "script in which no time passes": (lambda: {"s.json": {"clients": {"a": {"script": "a.sql"}}, "duration": "1s"},
                                                "a.sql": "\\set a 1\n"}, "time"),
    "endless loop": (script(lambda: "DO $$ BEGIN LOOP END LOOP; END $$;"), "a.sql"),
    "endless recursive query": (script(
        lambda: "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r;"), "a.sql"),
    "set-up that never ends": (scenario(clients={"first": {"builtin": "select-only"},
                                                 "second": {**CLIENTS["a"], "after": "first"}}), "first"),
    "wait behind a sleeper": (lambda: {
        "s.json": {"clients": {"holder": {"script": "h.sql"}, "a": {**RUN_SCRIPT["clients"]["a"], "after": "holder"}}},
        "h.sql": "SELECT pg_advisory_lock(1);\n\\sleep 1000 s\n", "a.sql": "SELECT pg_advisory_lock(1);"}, "a.sql"),
}
# These take seconds to reach their limits.
SLOW = {"endless recursive query", "endless scan", "a sort of one row too many", "views that multiply", "many values"}


@pytest.mark.parametrize("name", [long_if(name in SLOW, name) for name in CASES])
def test_it_is_refused_with_its_cause(xactsim, name):
    make_files, part_of_message = CASES[name]
    for file, content in make_files().items():
        xactsim.write(file, content)
    message = xactsim("run", "s.json", status=2, preexec_fn=capped).stderr
    assert part_of_message in message.replace(",", "")
    assert "alloc" not in message and "out of memory" not in message and len(message) < 1000


def test_nested_betweens_do_not_multiply(xactsim):
    for file, content in script(lambda: "SELECT " + "(" * 40 + "true" + " BETWEEN false AND true)" * 40)().items():
        xactsim.write(file, content)
    assert xactsim.json("run", "s.json", preexec_fn=capped, timeout=10)["groups"]["a"]["transactions"] == 1
