"""What the model lacks keeps a run from being healthy where it could matter, and only there."""

import csv

import pytest

READS = ("-S", "-c", 4, "-T", "100ms")
WRITES = ("-N", "-c", 4, "-T", "100ms")
ASYNC = ("--set", "postgres.settings.synchronous_commit=off")


def doubt_in(result):
    doubts = [finding["message"] for finding in result["findings"] if finding["kind"] == "inconclusive"]
    assert (result["verdict"] == "healthy") == (not doubts and result["harm"] == "none")
    return "".join(doubts)


def doubt_about(xactsim, script, schema, *options):
    return doubt_in(xactsim.json("bench", "-f", xactsim.write("q.sql", script), "--schema",
                                 xactsim.write("schema.sql", schema), *(options or ("-t", 120))))


@pytest.mark.parametrize("setting, value, matters_in, not_in", [
    ("default_transaction_read_only", "on", WRITES, READS),
    ("session_replication_role", "replica", WRITES, READS),
    ("log_statement", "all", READS, ("-S", "-R", 100, "-T", 3)),
    ("log_min_duration_statement", "0", READS, ("-S", "-R", 100, "-T", 3)),
    ("recovery_min_apply_delay", "5min", (*READS, "--set", "standby={}"), READS),
    ("idle_session_timeout", "1s", ("-S", "-c", 50, "-R", 40, "-T", 5), READS),
    ("old_snapshot_threshold", "1h", READS, None),
    ("shared_preload_libraries", "pg_stat_statements, citus", READS, None),
    ("apg_enable_batch_mode", "on", READS, None),
])
def test_a_setting_counts_where_it_matters_however_it_is_given(xactsim, setting, value, matters_in, not_in):
    conf = ("--conf", xactsim.write("my.conf", f"{setting} = '{value}'\n"))
    for given in (conf, ("--set", f"postgres.settings.{setting}={value}")):
        assert setting in doubt_in(xactsim.json("bench", *matters_in, *given, "--out", "r"))
        assert setting in doubt_in(xactsim.json("run", "r"))
        assert not_in is None or doubt_in(xactsim.json("bench", *not_in, *given)) == ""


@pytest.mark.parametrize("conf", ["debian.conf", "rds.conf", *range(12, 19)])
def test_a_stock_configuration_raises_no_doubt(xactsim, root, conf):
    """defaults.csv has each setting's built-in value in the last of the real servers 12 to 18 that has it."""
    data = root / "tests" / "data" / "settings"
    if isinstance(conf, int):
        rows = [row for row in csv.DictReader((data / "defaults.csv").open())
                if int(row["first"]) <= conf <= int(row["last"])]
        assert len(rows) > 300
        with (xactsim.folder / "settings.csv").open("w") as file:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
        options = ["--set", f"postgres.version={conf}", "--conf", "settings.csv"]
    else:
        options = ["--conf", data / conf]
    for load in (READS, (*WRITES, "--set", "standby={}")):
        assert xactsim.json("bench", *load, *options)["verdict"] == "healthy"


def test_more_clients_than_max_connections(xactsim):
    assert "would refuse 50" in doubt_in(xactsim.json("bench", "-S", "-c", 150, "-t", 20))
    assert doubt_in(xactsim.json("bench", "-S", "-c", 150, "-t", 20, "--set", "clients.clients.pool=100")) == ""


def test_huge_data_need_the_size_of_the_memory(xactsim):
    huge = ("bench", "-S", "-s", 100_000, "-c", 4, "-t", 200)
    assert "machine.memory" in doubt_in(xactsim.json(*huge))
    assert doubt_in(xactsim.json(*huge, "--set", "postgres.settings.shared_buffers=2TB")) == ""
    assert xactsim.json(*huge, "--set", "machine.memory=64GB")["verdict"] == "unhealthy"


WIDE = "CREATE TABLE t (id int PRIMARY KEY, n int, v text); INSERT INTO t VALUES (1, 0, repeat('x', 6000));"
LARGE = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT g, g % 9 FROM generate_series(1, 300000) g;"


@pytest.mark.parametrize("reason, schema, matters_in, not_in", [
    ("TOAST", WIDE, "SELECT * FROM t;", "SELECT n FROM t;"),
    ("TOAST", WIDE, "UPDATE t SET v = repeat('y', 3000) || n, n = n + 1;", "UPDATE t SET n = n + 1;"),
    ("TOAST", WIDE, "DELETE FROM t WHERE id = 1;", "INSERT INTO t VALUES (2, 0, 'short') ON CONFLICT DO NOTHING;"),
    ("row-level security", LARGE + "ALTER TABLE t ENABLE ROW LEVEL SECURITY;", "SELECT 1 FROM t LIMIT 1;", "SELECT 1;"),
    ("rules on t", LARGE + "CREATE RULE r AS ON UPDATE TO t DO INSTEAD NOTHING;",
     "/* xactsim: approximate */ UPDATE t SET n = 1 WHERE id = 1;", "SELECT n FROM t WHERE id = 1;"),
    ("catalogs", LARGE, "CREATE TEMP TABLE x (a int) ON COMMIT DROP;", "BEGIN; LOCK t IN SHARE MODE; COMMIT;"),
])
def test_a_statement_that_needs_a_missing_mechanism(xactsim, reason, schema, matters_in, not_in):
    assert reason in doubt_about(xactsim, matters_in, schema)
    assert doubt_about(xactsim, not_in, schema) == ""


@pytest.mark.parametrize("script, setting, value", [
    ("SELECT count(*) FROM t;", "max_parallel_workers_per_gather", 0),
    ("SELECT id FROM t WHERE id < 100000 ORDER BY n;", "work_mem", "64MB")])
def test_a_large_statement_is_in_doubt_until_its_setting_rules_the_mechanism_out(xactsim, script, setting, value):
    assert setting in doubt_about(xactsim, script, LARGE, "-t", 2)
    assert setting not in doubt_about(xactsim, script, LARGE, "-t", 2, "--set", f"postgres.settings.{setting}={value}")


def test_a_reported_trouble_that_the_model_lacks(xactsim, root):
    assert "TOAST" in doubt_in(xactsim.json("run", root / "tests" / "data" / "verdicts" / "wide-values"))
