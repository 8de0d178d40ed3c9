"""A result says how bad it is, and leads with the cause that does the most harm."""

import csv
import io

import pytest

CLIFF = ("subxid-overflow", "--set", "duration=10ms")
HOT_ROW = "BEGIN;\nUPDATE pgbench_branches SET bbalance = 1;\n\\sleep 5 ms\nCOMMIT;\n"


@pytest.fixture
def case(xactsim, root):
    return lambda name, *options: xactsim.json("run", root / "tests" / "data" / "verdicts" / name, *options)


def run(xactsim, duration, **groups):
    return xactsim.json("run", xactsim.write("s.json", {"clients": groups, "duration": duration}))


@pytest.mark.parametrize("change, harm, verdict", [
    ("nsubx=8", "none", "healthy"), ("strategy.subtrans=minimized", "risk", "unhealthy"),
    ("nsubx=80", "slowed", "unhealthy"), ("clients.readers.rate=400000", "failing", "unhealthy")])
def test_the_same_verdict_can_have_any_harm(xactsim, change, harm, verdict):
    done = xactsim("run", *CLIFF, "--set", change, "--fail-if", "harm", status=int(harm in ("slowed", "failing")))
    first, second = done.stdout.splitlines()[:2]
    assert first.startswith(f"harm: {harm} (") and second == f"verdict: {verdict}"


def test_tables_and_reports_tell_a_risk_from_a_collapse(xactsim):
    sweep = ("sweep", *CLIFF, "--vary", "strategy.subtrans=minimized,always-set", "--out", "both")
    assert [line.split()[4] for line in xactsim(*sweep).stdout.splitlines()[1:]] == ["risk", "slowed"]
    rows = list(csv.DictReader(io.StringIO(xactsim(*sweep, "--format", "csv").stdout)))
    assert [row["harm"] for row in rows] == ["risk", "slowed"]
    assert list(rows[0])[-4:] == ["verdict", "findings", "warnings", "steady"]
    xactsim("report", "both")
    assert "<h2>Slowed at 1 of 2 points</h2>" in (xactsim.folder / "both" / "report.html").read_text()
    xactsim("compare", "both", "both", "--fail-if", "harm", status=1)


def test_a_result_with_no_harm_does_not_pass_for_harmless(xactsim):
    result = xactsim.json("run", *CLIFF)
    for part in (result, *result["findings"]):
        del part["harm"]
    xactsim.write("old.json", result)
    assert "run it again" in xactsim("compare", "old.json", "old.json", "--fail-if", "harm", status=2).stderr


def test_an_imported_load_that_overflows_at_full_speed_is_at_risk(case):
    assert case("payout", "--set", "duration=20s")["harm"] == "risk"


def test_a_small_group_that_is_stuck_is_the_headline_beside_a_large_one_that_is_not(xactsim):
    xactsim.write("hot.sql", HOT_ROW)
    result = run(xactsim, "300ms", readers={"builtin": "select-only", "count": 12},
                 few={"script": "hot.sql", "count": 3})
    first = result["findings"][0]
    assert (result["harm"], first["cause"]) == ("slowed", "hot_rows") and "time of few" in first["message"]


def test_waits_in_a_group_that_keeps_its_rate_do_not_slow_another(xactsim):
    xactsim.write("hot.sql", HOT_ROW)
    result = run(xactsim, "9s", readers={"builtin": "select-only", "think": "200us"},
                 paced={"script": "hot.sql", "count": 40, "rate": 160})
    assert (result["harm"], result["findings"][0]["cause"]) == ("risk", "hot_rows")


def test_clients_that_mostly_think_are_not_limited_by_the_server(xactsim):
    xactsim.write("hot.sql", HOT_ROW)
    result = run(xactsim, "9s", users={"script": "hot.sql", "count": 80, "think": "500ms"})
    assert (result["harm"], result["findings"][0]["cause"]) == ("risk", "hot_rows")


def test_a_crowd_that_queues_for_wal_is_slowed_and_a_lone_committer_is_not(case):
    crowd = case("wal-bound-queue")
    assert (crowd["harm"], crowd["findings"][0]["cause"]) == ("slowed", "wal")
    assert "synchronous_commit" in crowd["findings"][0]["remedy"]
    few = case("wal-bound-queue", "--set", "clients.workers.count=2")
    assert (few["harm"], few["verdict"]) == ("none", "healthy") and few["findings"][1]["cause"] == "wal"


def test_a_hint_holds_its_statements_locks(case):
    result = case("alter-behind-report")
    assert result["groups"]["migration"]["latency_ms"]["mean"] == pytest.approx(87_000, rel=0.02)
    assert (result["harm"], result["findings"][0]["file"]) == ("failing", "migrate.sql")
    assert "xmin_held" in [finding["kind"] for finding in result["findings"]]


def test_a_rate_that_is_stuck_to_the_end_is_failing(case):
    result = case("alter-behind-report", "--set", "duration=30s")
    assert result["harm"] == "failing" and "rate_not_kept" in [finding["kind"] for finding in result["findings"]]


@pytest.mark.parametrize("script", ["/* xactsim: cpu=10ms */ UPDATE pgbench_branches SET bbalance = 1;",
                                    "/* xactsim: cpu=10ms */ DO $$ BEGIN UPDATE pgbench_branches SET bid = 1; END $$;",
                                    "BEGIN; LOCK pgbench_branches; /* xactsim: cpu=10ms */ COMMIT;"])
def test_hinted_writers_of_one_row_take_turns(xactsim, script):
    xactsim.write("slow.sql", script)
    assert 70 < run(xactsim, "1s", a={"script": "slow.sql", "count": 4})["groups"]["a"]["tps"] <= 100


def test_a_timeout_ends_a_hints_work(xactsim):
    xactsim.write("slow.sql", "/* xactsim: cpu=60s */ SELECT 1;")
    result = xactsim.json("bench", "-t", 1, "-f", "slow.sql", "--set", "postgres.settings.statement_timeout=2s")
    assert result["groups"]["clients"]["failures"] == {"statement_timeout": 1}
    assert result["measured_s"] == pytest.approx(2, rel=0.02)


def test_multixacts_of_a_foreign_key_are_not_blamed_on_a_savepoint(case):
    source = case("fk-blamed-on-savepoint")["findings"][0]
    assert source["kind"] == "multixact_source" and "note_team_fkey" in source["message"]
    assert "savepoint" not in source["message"] + source["remedy"]


def test_uncommitted_rows_are_not_called_dead(case):
    result = case("uncommitted-called-dead")
    heap = result["servers"]["primary"]["heap"]
    assert heap["dead_versions_passed"] == 0 and heap["new_versions_passed"] > 3000
    assert [finding["kind"] for finding in result["findings"][:2]] == ["bottleneck", "new_versions"]
    assert not any("dead" in finding["message"] for finding in result["findings"])


def test_one_waiter_beside_a_light_load_comes_after_the_dead_versions_that_it_keeps(xactsim):
    xactsim.write("lock.sql", "SELECT pg_advisory_lock(7);\n\\sleep 1000 s\n")
    xactsim.write("wait.sql", "SELECT pg_advisory_lock(7);\n")
    xactsim.write("bump.sql", "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid <= 100;\n")
    result = run(xactsim, "10s", first={"script": "lock.sql", "transactions": 1},
                 second={"script": "wait.sql", "transactions": 1, "after": "first"},
                 load={"script": "bump.sql", "rate": 40, "after": "first"})
    troubles = [finding["message"] for finding in result["findings"] if finding["severity"] != "info"]
    assert "dead row versions" in troubles[0] and "the time of second goes to waiting" in troubles[-1]
    assert result["harm"] == "risk"


@pytest.mark.parametrize("odds, is_named", [(1, True), (200, False)])
def test_a_few_chance_multixacts_get_no_finding(xactsim, odds, is_named):
    xactsim.write("a.sql", "BEGIN;\nSELECT 1 FROM pgbench_branches FOR UPDATE;\n"
                           f"\\if random(1, {odds}) = 1\nSAVEPOINT s;\n\\endif\n"
                           "UPDATE pgbench_branches SET bbalance = 1;\nCOMMIT;\n")
    result = run(xactsim, "1s", app={"script": "a.sql"})
    kinds = {finding["kind"] for finding in result["findings"]}
    assert result["servers"]["primary"]["xids"]["multixacts"] > 0
    assert ("multixact_source" in kinds) == ("multixact_members" in kinds) == is_named
