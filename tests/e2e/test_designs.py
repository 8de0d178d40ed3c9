"""What the designs' switches and the other keys of `strategy` change, and the tables that compare them."""

import json
import re

import pytest
from conftest import short_of
from validation.cells import tps_at
from validation.studies import GAIN_VARIANTS

BRIEF = ("subxid-overflow", "--set", "duration=5ms")


def test_under_nested_savepoints_the_gain_of_minimized_is_all_from_flat_parents(xactsim):
    results = xactsim.jsonl("sweep", *BRIEF, "--set", f"variants={json.dumps(GAIN_VARIANTS)}",
                            "--vary", "variant=" + ",".join(GAIN_VARIANTS))
    stock, searched, fewer_writes, flat = (result["groups"]["readers"]["tps"] for result in results)
    assert [searched, fewer_writes] == pytest.approx([stock, stock], rel=0.1) and flat > 5 * stock
    assert [any("search_subxip" in line for line in result["warnings"]) for result in results] == [
        False, True, False, False]


@pytest.mark.parametrize("kept", [0.9, pytest.param(0.95, marks=short_of("dead versions on cold pages cost 6%"))])
def test_csn_puts_off_a_standby_s_collapse_until_its_log_outgrows_its_buffers(xactsim, kept):
    small, large = xactsim.jsonl("sweep", "csn-standby", "--vary", "standby.strategy.csn.buffers=32,128",
                                 "--set", "duration=40s", "--set", "interval=10s")
    assert tps_at(large, "readers", 40) > kept * tps_at(large, "readers", 10)
    assert tps_at(small, "readers", 40) < 0.6 * tps_at(small, "readers", 10)


def test_one_wal_insert_lock_is_waited_for_more_than_eight(xactsim):
    one, eight = xactsim.jsonl("sweep", "clog-group-update", "--vary", "strategy.wal_insert_locks=1,8",
                               "--set", "duration=5ms", "--set", "warmup=5ms")
    waits = [result["servers"]["primary"]["wait_events"].get("LWLock:WALInsert", 0) for result in (one, eight)]
    assert waits[0] > 2 * waits[1]


def test_one_bank_brings_back_the_contention_that_17_removed(xactsim):
    banked, whole = xactsim.jsonl("sweep", "slru-buffers", "--vary", "strategy.slru_bank_size=16,1024",
                                  "--set", "postgres.version=17", "--set", "postgres.settings.shared_buffers=8GB",
                                  "--set", "xids=100000", "--set", "warmup=3ms", "--set", "duration=2ms")
    assert banked["groups"]["readers"]["tps"] > 1.2 * whole["groups"]["readers"]["tps"]


def test_an_eager_hash_is_paid_for_by_snapshots_that_are_never_searched(xactsim):
    lazy, eager = xactsim.jsonl("sweep", "clog-group-update", "--vary", "strategy.xip_search=hash,eager-hash",
                                "--set", "strategy.xip_hash_threshold=1", "--set", "duration=5ms",
                                "--set", "machine.costs.xip_hash_insert_ns=100", "--set", "warmup=5ms")
    lazy_share, eager_share = (result["servers"]["primary"]["profile"]["GetSnapshotData"] for result in (lazy, eager))
    assert eager_share > 1.5 * lazy_share


def test_compare_pivots_one_sweep_by_a_key(xactsim):
    results = xactsim.jsonl("sweep", *BRIEF, "--vary", "nsubx=0,80", "--vary", "strategy.subtrans=always-set,csn")
    lines = [json.dumps(result) + "\n" for result in results]
    by_design = ("compare", xactsim.write("sweep.jsonl", "".join(lines)), "--by", "strategy.subtrans")
    stock, csn = (result["groups"]["readers"]["tps"] for result in results[2:])
    text = xactsim(*by_design).stdout
    assert text.isascii() and f"xactsim {results[0]['xactsim_version']}, PostgreSQL 15, xeon-1s (1 socket" in text
    assert [line.split() for line in text.splitlines()[-3::2]] == [
        ["nsubx", "always-set", "csn", "ratio"], ["80", f"{stock:.0f}", f"{csn:.0f}", f"{csn / stock:.2f}"]]
    assert xactsim.json(*by_design)["rows"][1] == {
        "point": {"nsubx": "80"}, "group": "readers", "tps": [stock, csn],
        "tps_ratios": [1, pytest.approx(csn / stock)]}

    pair = ("compare", xactsim.write("a.json", results[2]), xactsim.write("b.json", results[3]))
    assert xactsim.json(*pair)["rows"][0]["tps_ratio"] == pytest.approx(csn / stock)
    assert f" {csn / stock:.2f} " in xactsim(*pair).stdout and "xeon-1s" in xactsim(*pair).stdout

    assert "nsubx, strategy.subtrans" in xactsim("compare", "sweep.jsonl", status=2).stderr
    assert "did you mean" in xactsim("compare", "sweep.jsonl", "--by", "nsubxx", status=2).stderr
    assert "name only one" in xactsim(*pair, "--by", "nsubx", status=2).stderr
    assert "needs two" in xactsim(*by_design, "--fail-if", "overflow", status=2).stderr
    xactsim.write("sweep.jsonl", "".join(lines[:3]))
    assert xactsim(*by_design).stdout.split()[-2:] == ["-", "-"]
    xactsim.write("sweep.jsonl", "".join(lines + lines[:1]))
    assert "twice" in xactsim(*by_design, status=2).stderr


def test_riggs_s_last_patch_gains_as_much_as_minimized_in_his_test(xactsim):
    flat, minimized = (xactsim.json("run", *BRIEF, "--set", f"strategy.{key}")["groups"]["readers"]["tps"]
                       for key in ("always-set.flat_parents=true", "subtrans=minimized"))
    assert flat == pytest.approx(minimized, rel=0.03)


@pytest.mark.parametrize("rows, writers, real_gain", [(4200, 256, 1.19), (4200, 512, 1.70), (4200, 1000, 3.49),
                                                      (16000, 1000, 1.85)])
def test_the_hash_of_xip_gains_what_sokolov_s_real_patch_does(xactsim, rows, writers, real_gain):
    schema = xactsim.write("schema.sql", "CREATE TABLE items (id integer PRIMARY KEY, val integer NOT NULL);\n"
                                         f"INSERT INTO items SELECT g, 0 FROM generate_series(1, {rows}) AS g;\n")
    linear, hashed = (result["groups"]["reader"]["tps"] for result in xactsim.jsonl(
        "sweep", "xip-search", "--vary", "strategy.xip_search=linear,hash", "--set", f"schema.file={schema}",
        "--set", f"clients.writers.count={writers}", "--set", "machine.costs.cpu_scale=1", "--set", "duration=150ms"))
    assert hashed / linear == pytest.approx(real_gain, rel=0.2)


def test_past_the_cliff_one_lock_s_cache_line_is_always_busy(xactsim):
    before, past = (result["servers"]["primary"] for result in xactsim.jsonl("sweep", *BRIEF, "--vary", "nsubx=64,80"))
    assert "SubtransSLRU" not in before["hottest_lwlocks"]
    assert past["hottest_lwlocks"]["SubtransSLRU"] == {
        "guards": "all buffers", "share": pytest.approx(1, abs=0.01), "line_busy": pytest.approx(1, abs=0.05)}
    # Nobody sleeps, yet 64 readers spend most of the 5 ms getting it.
    lock = past["lwlocks"]["SubtransSLRU"]
    assert lock["waits"] == 0 and 32 * 0.005 < lock["waited_s"] < 64 * 0.005 and 0.004 < lock["held_s"] < 0.0051


def test_the_hottest_content_lock_is_named_by_its_page(xactsim):
    script = xactsim.write("hot.sql", "UPDATE pgbench_branches SET bbalance = bbalance + 1 WHERE bid = 1;\n")
    text = xactsim("bench", "-c", 32, "-s", 1, "-t", 5, "-f", script).stdout
    assert re.search(r"\n +BufferContent .* page 0 of pgbench_branches +\d+\.\d% +\d+\.\d%\n", text)


def test_the_trace_of_the_cliff_shows_the_lock(xactsim):
    xactsim("run", *BRIEF, "--trace", "trace.json", "--trace-from", "4ms", "--trace-for", "3ms")
    events = json.loads((xactsim.folder / "trace.json").read_text())["traceEvents"]
    on_lock = [event for event in events if event.get("cat") == "lwlock" and event["name"] == "LWLock:SubtransSLRU"]
    reads = [event for event in events if event.get("cat") == "statement" and event["name"].startswith("SELECT")]
    assert sum(event["dur"] for event in on_lock) > 0.8 * sum(event["dur"] for event in reads) > 0
    assert max(event["args"]["acquisitions"] for event in on_lock) == 80  # One walk up the parents.
