"""WAL, checkpoints, buffers, index leaves and aged tables, against real servers' figures and reported incidents."""

import pytest
import random_writes
from conftest import short_of

TABLE = ("CREATE TABLE t (id int PRIMARY KEY, v int); "
         "INSERT INTO t SELECT g, 0 FROM generate_series(1, 500000000) AS g;")


@pytest.fixture
def cases(root):
    return root / "tests" / "data" / "writes"


def primary(result):
    return result["servers"]["primary"]


def kinds(result):
    return {finding["kind"] for finding in result["findings"] if finding["severity"] != "info"}


def test_pages_are_logged_whole_just_after_a_checkpoint(xactsim, cases):
    def wal(*options):
        return primary(xactsim.json("bench", "-M", "prepared", "-t", 1000, "-f", "rewrite.sql", "--schema",
                                    "schema.sql", "--set", "postgres.version=18", *options,
                                    cwd=cases / "full-page-images"))["wal"]

    assert wal()["bytes"] / 1000 == pytest.approx(6497, rel=0.05)  # On 18.6.
    assert wal("--set", "postgres.settings.full_page_writes=off")["fpi"] == 0


def test_forced_checkpoints_saturate_a_slow_disk(xactsim, cases):
    def run(*options):
        return kinds(xactsim.json("run", cases / "forced-checkpoints", "--set", "duration=2s", *options))

    assert {"forced_checkpoints", "disk_saturated"} <= run("--set", "machine.iops=2000")
    assert "forced_checkpoints" not in run("--set", "postgres.settings.max_wal_size=1TB")


def test_a_set_up_that_writes_much_forces_no_checkpoint_on_readers(xactsim):
    assert kinds(xactsim.json("run", "subxid-overflow", "--set", "nsubx=8", "--set", "duration=20ms")) == set()


def test_small_wal_buffers_fill(xactsim):
    def full(*options):
        return primary(xactsim.json("bench", "-N", "-c", 4, "-T", "100ms", "--set",
                                    "postgres.settings.synchronous_commit=off", *options))["wal"]["buffers_full"]

    assert full() == 0 and full("--set", "postgres.settings.wal_buffers=8") > 20


def test_the_wal_writer_is_not_lost_while_it_waits_for_a_lock(xactsim):
    result = xactsim.json("run", "csn-tpcb", "--set", "variant=csn", "--set", "duration=200ms", "--seeds", 1)
    assert primary(result)["wal"]["buffers_full"] == 0


@pytest.mark.parametrize("key, least, most", [
    ("random(1, 500000000)", 1.9, 2.4),  # The leaf and the row, and at times the page above the leaf.
    ("random_zipfian(1, 500000000, 2)", 0, 0.01),
    ("random(1, 500000)", 0, 0.01),
])
def test_only_the_pages_in_use_must_fit_shared_buffers(xactsim, key, least, most):
    result = xactsim.json("bench", "-f", xactsim.write("q.sql", f"\\set key {key}\nSELECT v FROM t WHERE id = :key;"),
                          "--schema", xactsim.write("schema.sql", TABLE), "-t", 30_000)
    assert least <= primary(result)["buffers"]["blks_read"] / 30_000 <= most


def test_a_search_walks_the_leaves_of_killed_entries(xactsim, cases):
    def hits(script):
        return primary(xactsim.json("bench", "-t", 1, "-D", "rows=400000", "-f", xactsim.write("q.sql", script),
                                    "--schema", cases / "killed-equal-key" / "schema.sql"))["buffers"]["blks_hit"]

    script = (cases / "killed-equal-key" / "churn.sql").read_text()
    last = script.strip().splitlines()[-1]
    assert hits(f"{script}{last}\n") - hits(script) == pytest.approx(315, rel=0.1)  # On 18.6.


def test_a_hot_row_leaves_the_pages_of_an_aged_table(xactsim):
    def hot_share(aged):
        heap = primary(xactsim.json(
            "bench", "-c", 5, "-t", 400, "-s", 10, "--set", f"schema.aged={aged}", "--set",
            "postgres.settings.synchronous_commit=off", "-f",
            xactsim.write("q.sql", "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = 1;")))["heap"]
        return heap["hot_updates"] / heap["updates"]

    assert hot_share("false") > 0.95 and hot_share("true") < 0.7


def test_an_empty_table_s_rows_are_as_wide_as_the_constants_that_fill_it(xactsim):
    schema = xactsim.write("s.sql", "CREATE TABLE e (id uuid, n int, v text);")
    script = xactsim.write("q.sql", "INSERT INTO e VALUES (gen_random_uuid(), 1, repeat('x', 100));")
    result = xactsim.json("bench", "-t", 8000, "--schema", schema, "-f", script)
    assert result["tables"]["e"]["size_bytes"] == 1_261_568  # On 15.18.


@pytest.mark.parametrize("seeds", [
    range(1, 4), *(pytest.param(seeds, marks=pytest.mark.long) for seeds in (range(20, 33), range(34, 50))),
    pytest.param([33], marks=[pytest.mark.long, short_of("an aged table's indexes are 10% too small, so fewer miss")])],
    ids=str)
def test_one_writer_leaves_the_real_wal_entries_and_sizes(xactsim, seeds):
    scenarios = [random_writes.write_case(seed, xactsim.folder / f"seed_{seed}") for seed in seeds]
    for comparison in random_writes.compare(xactsim.program, scenarios):
        errors = random_writes.errors(comparison)
        assert comparison["match"] and len(errors) >= 3, comparison
