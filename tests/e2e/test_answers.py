"""Findings, cliff, advise, compare and --fail-if, as a user meets them."""

import json
import shlex

import pytest

OVERFLOW = ["subxid-overflow", "--set", "duration=10ms"]


def by_kind(items):
    return {item["kind"]: item for item in reversed(items)}


def test_the_finding_names_the_update_that_took_the_65th_subxid(xactsim, root):
    findings = by_kind(xactsim.json("run", *OVERFLOW, "--set", "nsubx=80")["findings"])
    overflow = findings["subxid_overflow"]
    lines = (root / "scenarios" / "subxid-overflow" / "holder.sql").read_text().splitlines()
    assert overflow["file"].endswith("holder.sql")
    assert overflow["line"] == 1 + next(i for i, line in enumerate(lines) if line.startswith("UPDATE"))
    assert "65th" in overflow["message"] and "RELEASE" in overflow["message"]
    assert findings["bottleneck"]["cause"] == "subtrans" and findings["bottleneck"]["share"] > 0.65
    assert "holder" in findings["xmin_held"]["message"]
    assert findings["subxid_peak"]["subxids"] == 80


def test_a_healthy_run_says_so(xactsim):
    scenario = xactsim.write("s.json", {"clients": {"a": {"builtin": "select-only", "count": 4}}, "duration": "20ms"})
    assert xactsim.json("run", scenario, "--fail-if", "unhealthy")["findings"][0]["kind"] == "healthy"
    assert "healthy" in xactsim("run", scenario).stdout


def test_zipfian_updates_blame_the_hot_rows_and_not_subtrans(xactsim):
    findings = xactsim.json("run", "zipfian-update", "--set", "clients.clients.count=256",
                            "--set", "warmup=20ms", "--set", "duration=50ms")["findings"]
    assert findings[0]["cause"] == "hot_rows" and "UPDATE" in findings[0]["message"]
    assert "subtrans" not in json.dumps(findings).lower()


def test_cliff_finds_65_and_how_far_away_it_is(xactsim):
    answer = xactsim.json("cliff", *OVERFLOW, "--set", "nsubx=40", "--vary", "nsubx")
    assert answer["cliff"] == {"value": 65, "last_good": 64, "sudden": True, "distance": 25, "today_is_past": False}
    assert "no cliff in range" in xactsim("cliff", *OVERFLOW, "--set", "nsubx=0", "--vary", "nsubx=0:64:32").stdout


def test_cliff_finds_the_rate_that_one_client_cannot_keep(xactsim):
    xactsim.write("work.sql", "\\sleep 1 ms\n")
    scenario = xactsim.write("s.json", {"clients": {"a": {"script": "work.sql", "rate": 100}}, "duration": "5s"})
    answer = xactsim.json("cliff", scenario, "--vary", "clients.a.rate")
    assert answer["metric"] == "p99" and 600 < answer["cliff"]["value"] < 1100


def test_more_buffers_do_not_help_one_hot_page_and_the_best_fix_reproduces(xactsim):
    advice = xactsim.json("advise", *OVERFLOW, "--set", "nsubx=80")
    fixes = by_kind(advice["fixes"])
    assert "version 17" in fixes["slru_buffers"]["fix"] and fixes["slru_buffers"]["verdict"] == "doesn't help"
    assert all(fixes[kind]["helps"] for kind in ("drop_savepoints", "commit_every", "end_long_transaction"))
    assert "unreleased" not in fixes
    best = advice["fixes"][0]
    assert best["interval_percent"][0] <= best["gain_percent"] <= best["interval_percent"][1]
    again = xactsim.json(*shlex.split(best["command"])[1:])
    assert again["groups"]["readers"]["tps"] == pytest.approx(best["tps"], rel=0.03)


def test_compare_and_run_fail_only_on_the_condition_that_holds(xactsim):
    for name, nsubx in (("a", 64), ("b", 65)):
        xactsim.write(name + ".json", xactsim.json("run", *OVERFLOW, "--set", f"nsubx={nsubx}"))
    assert "parameters.nsubx: 64 -> 65" in xactsim("compare", "a.json", "b.json", "--fail-if", "tps-drop>99%").stdout
    assert "went from" in xactsim("compare", "a.json", "b.json", "--fail-if", "tps-drop>5%", status=1).stderr
    xactsim("compare", "b.json", "a.json", "--fail-if", "tps-drop>5%", "--fail-if", "overflow")
    xactsim("run", "a.json", "--fail-if", "overflow", "--fail-if", "tps<1000")
    xactsim("run", "b.json", "--fail-if", "overflow", status=1)
    xactsim("run", "b.json", "--fail-if", "readers.p99>0.001", status=1)
    assert "did you mean" in xactsim("run", "b.json", "--fail-if", "overflo", status=2).stderr
    assert "no number at" in xactsim("run", "b.json", "--fail-if", "raeders.tps<1", status=2).stderr


def test_compare_matches_the_points_of_two_sweeps(xactsim):
    xactsim("sweep", *OVERFLOW, "--vary", "nsubx=0,80", "--out", "a")
    xactsim("sweep", *OVERFLOW, "--vary", "nsubx=80,96", "--set", "strategy.subtrans=csn", "--out", "b")
    [row] = xactsim.json("compare", "a", "b")["rows"]
    assert (row["point"], row["group"]) == ("nsubx=80", "readers")
    assert row["tps_change_percent"] == pytest.approx(100 * (row["b_tps"] / row["a_tps"] - 1))


def test_a_trace_shows_a_lock_wait_within_its_statement(xactsim):
    scenario = xactsim.write("s.json", {"clients": {"a": {"builtin": "tpcb-like", "count": 4}}, "duration": "20ms"})
    xactsim("run", scenario, "--trace", "trace.json")
    events = json.loads((xactsim.folder / "trace.json").read_text())["traceEvents"]
    wait = next(event for event in events if event["name"] == "Lock:transactionid")
    assert any(event["name"].startswith("UPDATE") and event["tid"] == wait["tid"]
               and event["ts"] <= wait["ts"] <= event["ts"] + event["dur"] for event in events)


def test_sensitivity_ranks_the_assumed_costs_by_their_effect(xactsim):
    scenario = xactsim.write("s.json", {"clients": {"a": {"builtin": "select-only"}}, "duration": "20ms"})
    costs = xactsim.json("run", scenario, "--sensitivity")["sensitivity"]["costs"]
    assert costs[0]["halved"]["change_percent"] > 0 > costs[0]["doubled"]["change_percent"]
    assert costs[-1]["halved"]["change_percent"] == 0


@pytest.mark.long
def test_more_buffers_do_help_the_standby_that_has_outgrown_them(xactsim):
    advice = xactsim.json("advise", "standby-collapse", "--set", "clients.holder.age=35s", "--set", "duration=50ms",
                          "--seeds", "2")
    assert by_kind(advice["fixes"])["slru_buffers"]["helps"]
    findings = by_kind(advice["findings"])
    assert findings["standby_overflow"]["file"].endswith("writer.sql")
    assert "wal_level = logical" in findings["standby_overflow"]["message"]
    assert "65536 xids" in findings["slru_misses"]["message"]
