"""A long run shows its progress, can be interrupted, and keeps to its memory."""

import json
import os
import pty
import resource
import select
import signal
import subprocess

import pytest

LONG = {"clients": {"r": {"builtin": "select-only", "count": 4}}, "duration": "1h", "sampling": "off"}
INSERT = "INSERT INTO pgbench_history (tid, aid) SELECT 1, g FROM generate_series(1, 40000000) g;\n"


def interrupt_at(xactsim, sign, *arguments):
    """Runs with a terminal for standard error, and presses Ctrl-C once `sign` shows there."""
    ours, theirs = pty.openpty()
    with subprocess.Popen([xactsim.program, *arguments, "--format", "json"], cwd=xactsim.folder, stderr=theirs,
                          stdout=subprocess.PIPE) as process:
        shown = ""
        while not sign(shown) and process.poll() is None:
            shown += os.read(ours, 4096).decode() if select.select([ours], [], [], 1)[0] else ""
        process.send_signal(signal.SIGINT)
        output = process.communicate(timeout=60)[0]
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 130, shown
    return json.loads(output) if output else None


def past(percent):
    return lambda shown: any(f"] {share}%, " in shown for share in range(percent, 100))


def test_an_interrupted_run_gives_what_it_has_measured_and_is_not_called_healthy(xactsim):
    xactsim.write("s.json", LONG)
    result = interrupt_at(xactsim, lambda shown: " left" in shown, "run", "s.json", "--seeds", "3", "--out", "kept")
    assert result["partial"] and 0 < result["measured_s"] < 3600
    assert result["findings"][0]["kind"] == "inconclusive"
    whole = xactsim.json("run", "s.json", "--set", "duration=200ms")
    assert result["groups"]["r"]["latency_ms"]["p50"] == pytest.approx(whole["groups"]["r"]["latency_ms"]["p50"], 0.05)
    assert "is partial" in xactsim("compare", "kept", "kept").stderr


def test_an_interruption_during_the_warm_up_gives_no_result(xactsim):
    xactsim.write("s.json", LONG | {"warmup": "1h"})
    assert interrupt_at(xactsim, lambda shown: " left" in shown, "run", "s.json") is None


def test_progress_lines_come_while_the_run_goes_on(xactsim):
    result = interrupt_at(xactsim, lambda shown: "progress: 2 s, " in shown, "bench", "-S", "-T", "9000", "-P", "1",
                          "--no-sampling")
    assert len(result["timeline"]) >= 2


def test_interrupted_advice_and_cliff_search_are_partial(xactsim):
    xactsim.write("s.json", LONG | {"duration": "1s"})
    advice = interrupt_at(xactsim, past(40), "advise", "s.json", "--jobs", "1", "--unreleased")
    assert advice["partial"] and any("it was interrupted" in warning for warning in advice["warnings"])
    search = interrupt_at(xactsim, past(25), "cliff", "s.json", "--jobs", "1", "--vary", "clients.r.count=1:16")
    assert search["partial"] and search["cliff"] is None and len(search["points"]) >= 2


def test_a_run_that_passes_its_memory_ends_with_the_cause(xactsim):
    xactsim.write("insert.sql", INSERT)
    error = xactsim("bench", "-t", 1, "-f", "insert.sql", "--memory", "100MB", status=2).stderr
    assert "budget of 100 MB" in error and "table pgbench_history holds" in error
    assert "500MB" in xactsim("bench", "--memory", "100", status=2).stderr


def backfill(xactsim, rows, batch, *flags):
    xactsim.write("backfill.sql", f"\\set i 0\n\\repeat {rows // batch}\nUPDATE pgbench_accounts SET abalance = 1 "
                                  f"WHERE aid BETWEEN :i + 1 AND :i + {batch};\n\\set i :i + {batch}\n\\endrepeat\n")
    return xactsim.json("bench", "-t", 1, "-s", rows // 100_000, "-f", "backfill.sql", *flags)


@pytest.mark.long
def test_a_backfill_of_twenty_million_rows_in_batches_needs_little_memory(xactsim):
    result = backfill(xactsim, 20_000_000, 10_000, "--memory", "200MB")
    assert result["servers"]["primary"]["heap"]["updates"] == 20_000_000
    assert result["tables"]["pgbench_accounts"]["live_rows"] == 20_000_000


def test_rows_written_as_a_range_cost_what_single_ones_do(xactsim):
    single, ranged = (backfill(xactsim, 100_000, batch) for batch in (10_000, 100_000))
    for result, checks_each_row in ((single, True), (ranged, False)):
        assert (result["servers"]["primary"]["heap"]["versions_checked"] > 100_000) == checks_each_row
    assert ranged["measured_s"] == pytest.approx(single["measured_s"], rel=0.1)
    assert ranged["servers"]["primary"]["wal"]["bytes"] == pytest.approx(single["servers"]["primary"]["wal"]["bytes"],
                                                                         rel=0.01)


@pytest.mark.long
def test_a_limit_on_the_process_is_a_budget_too(xactsim):
    xactsim.write("insert.sql", INSERT)
    error = xactsim("bench", "-t", 1, "-f", "insert.sql", status=2,
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))).stderr
    assert "budget of 300 MB of memory (ulimit -v)" in error


def test_a_shard_of_a_huge_sweep_begins_with_its_own_points(xactsim):
    xactsim.write("s.json", LONG | {"duration": "1ms"})
    lines = xactsim.jsonl("sweep", "s.json", "--vary", "seed=1:100000:1", "--shard", "7/50000", "--out", "out")
    assert [line["point"]["seed"] for line in lines] == [7, 50007]


@pytest.mark.parametrize("schema, cause", [
    ("CREATE INDEX ON t (k); INSERT INTO t SELECT g, md5(g::text) FROM generate_series(1, 600000) g;", "index t_k_idx"),
    ("INSERT INTO t VALUES " + ", ".join(f"({n}, 'a')" for n in range(150_000)), "fewer")], ids=["index", "schema"])
def test_the_budget_holds_while_tables_are_made(xactsim, schema, cause):
    xactsim.write("schema.sql", "CREATE TABLE t (id int PRIMARY KEY, k text);" + schema)
    xactsim.write("q.sql", "SELECT * FROM t WHERE k = 'a';")
    # The test's own size would count towards that of a child that it starts itself.
    done = subprocess.run(["/usr/bin/time", "-f", "%M", xactsim.program, "bench", "-t", "1", "-f", "q.sql", "--schema",
                           "schema.sql", "--memory", "50MB"], cwd=xactsim.folder, capture_output=True, text=True)
    assert done.returncode == 2 and "budget of 50 MB" in done.stderr and cause in done.stderr
    assert int(done.stderr.split()[-1]) < 80 * 1024
