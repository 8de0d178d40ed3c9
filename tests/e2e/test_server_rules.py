"""Versions, settings, partitions and caught errors, through `bench`."""

import pytest

PARTITIONED = """CREATE TABLE e (id int PRIMARY KEY, v int) PARTITION BY {key};
{partitions}
INSERT INTO e SELECT g, 0 FROM generate_series(1, {rows}) g;"""


def bench(xactsim, script, *options, schema="CREATE TABLE t (v int);", **keywords):
    files = ["-f", xactsim.write("w.sql", script), "--schema", xactsim.write("schema.sql", schema)]
    if keywords:
        return xactsim("bench", *files, *options, **keywords)
    return xactsim.json("bench", *files, *options)


def clients(result):
    return result["groups"]["clients"]


def must_equal(query, value):
    return f"SELECT ({query}) AS got \\gset\n\\if :got != {value}\nSELECT 1 / 0;\n\\endif\n"


def ranges(count, rows):
    size = rows // count
    bounds = [f"FROM ({i * size + 1}) TO ({(i + 1) * size + 1})" for i in range(count)]
    return PARTITIONED.format(key="RANGE (id)", rows=rows, partitions="\n".join(
        f"CREATE TABLE e{i} PARTITION OF e FOR VALUES {bound};" for i, bound in enumerate(bounds)))


@pytest.mark.parametrize("protocol, mode, locks", [
    ("simple", "auto", 3), ("prepared", "auto", 3), ("prepared", "force_generic_plan", 12)])
def test_pruning_decides_what_is_locked(xactsim, protocol, mode, locks):
    def total(transactions):
        result = bench(xactsim, "\\set id 55\nSELECT v FROM e WHERE id = :id;", "-t", transactions, "-M", protocol,
                       "--set", "postgres.version=15", "--set", f"postgres.settings.plan_cache_mode={mode}",
                       schema=ranges(10, 100))
        return sum(result["servers"]["primary"]["relation_locks"].values())
    assert total(11) - total(10) == locks


def test_a_billion_partitioned_rows_are_found_in_order_and_written_as_ranges(xactsim):
    script = (must_equal("SELECT max(id) FROM e", 10**9) + must_equal("SELECT count(*) FROM e3 WHERE id = 750000001", 1)
              + "UPDATE e SET v = 7 WHERE id BETWEEN 249970000 AND 250030000;\n"
              + must_equal("SELECT sum(v) FROM e WHERE id IN (250000000, 250000001, 5)", 14))
    assert clients(bench(xactsim, script, "-t", 1, schema=ranges(4, 10**9)))["failures"] == {}


def test_hash_partitions_share_the_rows_and_say_that_the_function_differs(xactsim):
    schema = PARTITIONED.format(key="HASH (id)", rows=1000, partitions="\n".join(
        f"CREATE TABLE e{i} PARTITION OF e FOR VALUES WITH (MODULUS 4, REMAINDER {i});" for i in range(4)))
    refused = bench(xactsim, "SELECT * FROM e2;", "-t", 1, schema=schema, status=2)
    assert "which rows PostgreSQL's hash" in refused.stderr
    script = must_equal("SELECT /* xactsim: approximate */ count(*) FROM e2", 250)
    script += must_equal("SELECT count(*) FROM e WHERE id IN (1, 6, 999)", 3)
    result = bench(xactsim, script + "INSERT INTO e VALUES (6, 0);", "-t", 1, schema=schema)
    assert clients(result)["failures"] == {"23505": 1}
    assert any("hash function" in warning for warning in result["warnings"])


def test_a_table_cannot_be_its_own_partition(xactsim):
    schema = "CREATE TABLE e (id int) PARTITION BY LIST (id);\nALTER TABLE e ATTACH PARTITION e DEFAULT;"
    assert "descends from itself" in bench(xactsim, "SELECT 1;", "-t", 1, schema=schema, status=2).stderr


def test_a_hierarchy_has_a_limited_depth(xactsim):
    schema = "CREATE TABLE t0 (v int);" + "".join(f"CREATE TABLE t{i + 1} () INHERITS (t{i});" for i in range(40))
    assert "over 31 levels" in bench(xactsim, "SELECT 1;", "-t", 1, schema=schema, status=2).stderr


@pytest.mark.parametrize("options, failures", [
    ("MAXVALUE 3", {"2200H": 2}), ("MAXVALUE 3 CACHE 2", {"2200H": 2}), ("MAXVALUE 3 CYCLE", {}),
    ("INCREMENT -1 START -1 MAXVALUE -1", {})])
def test_a_sequence_ends_at_its_maximum(xactsim, options, failures):
    result = bench(xactsim, "SELECT nextval('s');", "-t", 5, schema=f"CREATE SEQUENCE s {options};")
    assert clients(result)["failures"] == failures


def test_an_error_goes_to_the_innermost_catch_that_names_it(xactsim):
    script = """\\try\n\\repeat 5\n\\try\nSELECT 1 / 0;\n\\catch 23505\nSELECT 'inner';\n\\endtry\n\\endrepeat
\\catch\nINSERT INTO t VALUES (1);\n\\endtry\n\\try\nSELECT 2;\n\\catch\nSELECT 'unneeded';\n\\endtry\n"""
    group = clients(bench(xactsim, script, "-t", 3))
    assert (group["transactions"], group["caught_errors"]) == (3, 3)
    assert {s["line"]: s["calls"] for s in group["scripts"][0]["statements"]} == {4: 3, 10: 3, 13: 3}


@pytest.mark.parametrize("script, message", [
    ("\\try\nSELECT 1;", "w.sql:1: \\try without a matching \\endtry"),
    ("SELECT 1;\n\\catch", "w.sql:2: \\catch without a matching \\try"),
    ("\\try\nSELECT 1;\n\\catch deadlock\n\\endtry", "w.sql:3: \\catch takes SQLSTATEs"),
])
def test_a_malformed_try_is_refused(xactsim, script, message):
    assert message in bench(xactsim, script, "-t", 1, status=2).stderr


def test_a_script_that_catches_errors_is_not_given_to_pgbench(xactsim):
    xactsim.write("w.sql", "SELECT 1;\n\\try\nSELECT 2;\n\\endtry\n")
    scenario = xactsim.write("s.json", {"clients": {"w": {"script": "w.sql", "transactions": 1}}})
    assert "w.sql:2: pgbench cannot go on after an error" in xactsim("export", scenario, status=2).stderr


@pytest.mark.parametrize("pause", ["\\sleep 2 s", "SELECT pg_sleep(2);"])
def test_transaction_timeout_ends_a_busy_or_idle_transaction(xactsim, pause):
    result = bench(xactsim, f"BEGIN;\n{pause}\nCOMMIT;", "-t", 1, "--set", "postgres.settings.transaction_timeout=1s")
    assert clients(result)["failures"] == {"transaction_timeout": 1}
    assert result["measured_s"] == pytest.approx(1, rel=0.01)


def test_commit_delay_puts_more_commits_in_a_flush(xactsim):
    def flushes(delay_us):
        result = bench(xactsim, "INSERT INTO t VALUES (1);", "-c", 32, "-t", 100,
                       "--set", "postgres.settings.commit_siblings=0",
                       "--set", f"postgres.settings.commit_delay={delay_us}")
        return result["servers"]["primary"]["wal"]["flushes"]
    assert flushes(2000) < 0.7 * flushes(0)


def test_notify_queues_on_an_object_lock(xactsim):
    waits = bench(xactsim, "NOTIFY jobs;", "-c", 16, "-t", 20)["servers"]["primary"]["wait_events"]
    assert waits["Lock:object"] > 0 and waits["Lock:advisory"] == 0


def test_what_follows_from_a_version(xactsim):
    def run(version):
        return bench(xactsim, "SELECT 1;", "-t", 1, "--set", f"postgres.version={version}")
    old, new = run(12), run(17)
    assert [result["scenario"]["strategy"]["subxact_start"] for result in (old, new)] == ["eager", "lazy"]
    old_events, new_events = (result["servers"]["primary"]["wait_events"] for result in (old, new))
    assert "Timeout:SpinDelay" not in old_events and "Timeout:SpinDelay" in new_events
    assert "LWLock:CsnLogSLRU" not in new_events
    csn = bench(xactsim, "INSERT INTO t VALUES (1);", "-t", 1, "--set", "strategy.subtrans=csn")
    assert csn["servers"]["primary"]["wait_events"]["LWLock:CsnLogSLRU"] == 0
    assert any("15.5" in warning for warning in run("15.5")["warnings"])
    refusal = bench(xactsim, "SELECT 1;", "-t", 1, "--set", "postgres.version=9.6", status=2).stderr
    assert "9.6 is not modelled; choose a version from 12 to 19" in refusal


@pytest.mark.parametrize("version, warns", [(14, True), (15, False)])
def test_merge_is_warned_of_before_15(xactsim, version, warns):
    merge = "MERGE INTO t USING (VALUES (1)) AS s (v) ON t.v = s.v WHEN NOT MATCHED THEN INSERT VALUES (s.v);"
    result = bench(xactsim, merge, "-t", 1, "--set", f"postgres.version={version}")
    assert any("only from version 15" in warning for warning in result["warnings"]) == warns


def test_more_clients_than_max_connections_get_a_warning(xactsim):
    def warns(count):
        return any("max_connections" in line for line in bench(xactsim, "SELECT 1;", "-c", count, "-t", 1)["warnings"])
    assert not warns(100) and warns(101)


# Of tables with 1,000, 10,000 and 100,000 rows, in how many pg_prepared_statements showed only custom plans on 15.
@pytest.mark.parametrize("statement, replanned", [
    ("SELECT pad FROM t WHERE id BETWEEN :a AND :b", 1),
    ("SELECT pad FROM t WHERE id BETWEEN 290 AND :a", 1),
    ("SELECT pad FROM t WHERE id BETWEEN :a AND :b ORDER BY n LIMIT 20", 1),
    ("UPDATE t SET n = n + 1 WHERE id >= :a AND id < :a + 5", 1),
    ("SELECT pad FROM t WHERE id < :few", 3),
    ("SELECT pad FROM t ORDER BY id LIMIT :few", 2),
    ("SELECT pad FROM t WHERE id > :a ORDER BY id LIMIT :few", 2),
    ("SELECT pad FROM t WHERE id > :a ORDER BY id LIMIT 20", 0),
    ("SELECT pad FROM t WHERE id = :a LIMIT :few", 0),
    ("SELECT pad FROM t WHERE c = :few AND id BETWEEN :a AND :b", 0),
    ("SELECT pad FROM t WHERE id IN (:a, :b)", 0),
    ("SELECT min(id) FROM t WHERE id > :a", 0),
    ("SELECT EXISTS (SELECT 1 FROM t WHERE id > :a)", 0)])
def test_a_prepared_statement_is_replanned_where_a_real_one_is(xactsim, statement, replanned):
    def is_replanned(rows):
        schema = f"""CREATE TABLE t (id int PRIMARY KEY, c int, n int, pad char(80));
INSERT INTO t SELECT g, g % {rows // 20}, 0, '' FROM generate_series(1, {rows}) g;
CREATE INDEX ON t (c, id);"""
        chosen, generic, custom = (
            clients(bench(xactsim, statement + ";", "-M", "prepared", "-t", 100, "-Da=300", "-Db=310", "-Dfew=10",
                          f"--set=postgres.settings.plan_cache_mode={mode}", schema=schema))["tps"]
            for mode in ("auto", "force_generic_plan", "force_custom_plan"))
        assert custom < generic
        return abs(chosen - custom) < abs(chosen - generic)

    assert [is_replanned(rows) for rows in (1000, 10000, 100000)] == [False] * (3 - replanned) + [True] * replanned
