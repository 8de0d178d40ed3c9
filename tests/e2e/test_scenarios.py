"""What each built-in scenario must show."""

import pytest
from conftest import short_of
from validation.cells import tps_at


def sets(*settings):
    return [word for setting in settings for word in ("--set", setting)]


def sweep(xactsim, *arguments):
    """These tests read the first seed alone."""
    return xactsim.jsonl("sweep", *arguments, "--seeds", 1)


def run(xactsim, *arguments):
    return xactsim.json("run", *arguments, "--seeds", 1)


def tps(results, group):
    return [result["groups"][group]["tps"] for result in results]


def accesses_per_read(result):
    subtrans = result["servers"]["primary"]["slru"]["subtransaction"]
    return (subtrans["blks_hit"] + subtrans["blks_read"]) / result["groups"]["readers"]["transactions"]


def test_the_cliff_is_the_lock_s_cache_line_from_the_65th_subxid(xactsim):
    at_64, at_65, at_80 = sweep(xactsim, "subxid-overflow", "--vary", "nsubx=64,65,80")
    assert accesses_per_read(at_64) == 0
    assert at_64["groups"]["readers"]["tps"] > 4 * at_65["groups"]["readers"]["tps"]
    assert accesses_per_read(at_80) == pytest.approx(160, rel=0.01)
    profile = at_80["servers"]["primary"]["profile"]
    assert profile["LWLockAttemptLock"] > profile["LWLockRelease"]
    assert 0.65 < profile["LWLockAttemptLock"] + profile["LWLockRelease"] < 0.9

    transfer_ns = at_80["scenario"]["machine"]["costs"]["cache_line_transfer_ns"]
    slower = run(xactsim, "subxid-overflow", *sets(f"machine.costs.cache_line_transfer_ns={2 * transfer_ns}"))
    assert slower["groups"]["readers"]["tps"] / at_80["groups"]["readers"]["tps"] == pytest.approx(0.5, abs=0.05)


def test_sibling_savepoints_and_a_lone_reader_see_no_cliff(xactsim):
    xactsim.write("siblings.sql",
                  "BEGIN;\n\\repeat :nsubx\nSAVEPOINT s;\nINSERT INTO pgbench_history (tid) VALUES (1);\n"
                  "RELEASE s;\n\\endrepeat\nSAVEPOINT s;\nUPDATE pgbench_accounts SET abalance = 1;\n\\sleep 1000 s\n")
    few, many = sweep(xactsim, "subxid-overflow-idle", "--vary", "nsubx=8,80",
                      *sets("clients.holder.script=siblings.sql", "later_xids=1", "duration=20ms"))
    assert accesses_per_read(many) == pytest.approx(4, rel=0.01)
    assert many["groups"]["readers"]["tps"] > 0.97 * few["groups"]["readers"]["tps"]

    few, many = tps(sweep(xactsim, "subxid-overflow", "--vary", "nsubx=8,80",
                          *sets("clients.readers.count=1")), "readers")
    assert many > 0.9 * few


def test_an_overflow_costs_nothing_until_a_later_xid_completes(xactsim):
    idle, bumped = sweep(xactsim, "subxid-overflow-idle", "--vary", "later_xids=0,1", *sets("duration=20ms"))
    assert accesses_per_read(idle) == 0
    assert idle["groups"]["readers"]["tps"] > 5 * bumped["groups"]["readers"]["tps"]


def test_minimized_sets_under_a_hundredth_of_the_parents(xactsim):
    results = sweep(xactsim, "savepoint-writers", "--vary", "strategy.subtrans=always-set,minimized",
                    *sets("steps=4", "savepoints=4", "duration=100ms", "postgres.next_xid=30000"))
    always, minimized = (result["servers"]["primary"]["subtrans"]["parents_set"] for result in results)
    assert minimized < always / 100


def test_zipfian_updates_rise_peak_and_collapse(xactsim):
    results = sweep(xactsim, "zipfian-update", "--vary", "clients.clients.count=4,32,1000")
    few, peak, many = tps(results, "clients")
    assert few < peak > 10 * many


def test_hash_beats_sort_beats_linear_only_while_later_xids_complete(xactsim):
    searches = ("--vary", "strategy.xip_search=linear,sort,hash")
    results = sweep(xactsim, "xip-search", "--vary", "clients.writers.count=64,512,1000", *searches)
    for linear, sort, hashed in (tps(results[3:6], "reader"), tps(results[6:], "reader")):
        assert linear < sort < hashed
    unburned = sweep(xactsim, "xip-search", *searches, *sets("clients.burner=null"))
    assert len(set(tps(unburned, "reader"))) == 1


def test_lazy_subtransactions_are_an_eighth_faster(xactsim):
    eager, lazy = tps(sweep(xactsim, "exception-loop", "--vary", "strategy.subxact_start=eager,lazy"), "loop")
    assert 1.10 < lazy / eager < 1.14


@pytest.mark.long
@pytest.mark.parametrize("most_kept", [0.95, pytest.param(0.82, marks=short_of("they lose only 10% to 14%"))])
def test_writers_lose_a_quarter_at_65_savepoints(xactsim, most_kept):
    results = sweep(xactsim, "savepoint-writers", "--vary", "savepoints=64,65")
    before, after = tps(results, "writers")
    assert 0.68 < after / before < most_kept


def test_a_commit_goes_with_about_as_many_clog_lookups_as_published(xactsim):
    result = run(xactsim, "clog-group-update", *sets("strategy.clog_group_update=false", "duration=50ms"))
    lock = result["servers"]["primary"]["lwlocks"]["XactSLRU"]
    assert lock["acquisitions"] / lock["exclusive"] - 1 == pytest.approx(2.08, rel=0.25)


@pytest.mark.long
def test_the_standby_collapses_behind_a_long_transaction(xactsim):
    result = run(xactsim, "standby-collapse")
    standby = {step["time_s"]: step["servers"]["standby"] for step in result["timeline"]}
    assert 20 < min(at for at, step in standby.items() if step["slru"]["subtransaction"]["blks_read"] > 0) <= 28
    assert tps_at(result, "readers", 10) > 10 * tps_at(result, "readers", 298)
    waits = standby[300]["wait_events"]
    assert max(waits, key=waits.get) == "LWLock:SubtransSLRU"


@pytest.mark.long
@short_of("it regains only 78%, probably as its rows stay spread over more pages")
def test_the_standby_recovers_once_the_long_transaction_ends(xactsim):
    result = run(xactsim, "standby-collapse")
    assert tps_at(result, "readers", 328) > 0.8 * tps_at(result, "readers", 10)


@pytest.mark.parametrize("change, kept", [
    ("clients.holder=null", 0.95),
    ("postgres.settings.wal_level=replica", 0.9),
    pytest.param("postgres.settings.wal_level=replica", 0.95, marks=short_of("dead versions on cold pages cost 8%")),
])
def test_the_collapse_needs_both_the_long_transaction_and_logical_wal(xactsim, change, kept):
    result = run(xactsim, "standby-collapse", *sets(change, "duration=50s", "interval=10s"))
    assert tps_at(result, "readers", 50) > kept * tps_at(result, "readers", 10)


def test_one_list_of_locks_makes_replay_fall_behind(xactsim):
    results = sweep(xactsim, "lock-replay", "--vary", "strategy.lock_replay=list,buckets",
                    *sets("duration=20s"))
    listed, hashed = (result["servers"]["standby"] for result in results)
    assert listed["profile"]["StandbyReleaseLocks"] > 0.8
    assert hashed["profile"]["StandbyReleaseLocks"] < 0.05
    assert listed["replay_lag_bytes"] > 20 * hashed["replay_lag_bytes"]


def test_sampling_does_not_take_a_burst_of_wal_between_windows_for_lag(xactsim):
    result = run(xactsim, "lock-replay", *sets("strategy.lock_replay=hash"))
    assert result["servers"]["standby"]["replay_lag_bytes"] < 1.2e6  # 1.07 MB in full detail, which is one flush.


def test_multixact_members_grow_with_the_square_of_the_sharers(xactsim):
    results = sweep(xactsim, "multixact-pileup", "--vary", "clients.sharers.count=32,128", *sets("duration=700ms"))
    few, many = (result["servers"]["primary"] for result in results)
    assert 11 < many["xids"]["multixact_members"] / few["xids"]["multixact_members"] < 17
    assert few["slru"]["multixact_member"]["blks_read"] == 0 < many["slru"]["multixact_member"]["blks_read"]


@pytest.mark.long
def test_larger_buffers_end_misses_but_banks_do_not_help_one_page(xactsim):
    results = sweep(xactsim, "slru-buffers", "--vary", "xids=1000,100000", "--vary", "postgres.version=16,17",
                    *sets("postgres.settings.shared_buffers=8GB", "warmup=20ms", "duration=20ms"))
    hot_16, hot_17, wide_16, wide_17 = tps(results, "readers")
    assert hot_17 == pytest.approx(hot_16, rel=0.05)
    assert wide_17 > 5 * wide_16
    assert results[3]["servers"]["primary"]["slru"]["subtransaction"]["blks_read"] == 0


@pytest.mark.parametrize("measured", [
    1.07,
    pytest.param((1.07 * 2.37) ** 0.5, marks=short_of("only a virtual machine's profile makes 13's misses dearer"))])
def test_14_gains_on_two_sockets_what_digoal_measured_or_the_mean_of_that_and_freund_s(xactsim, measured):
    old, new = tps(sweep(xactsim, "snapshot-scalability", "--vary", "postgres.version=13,14",
                         *sets("machine=null", "machine.profile=xeon-2s")), "clients")
    # Their similar machines gave 1.07 and 2.37. test_validation.py compares each with a machine of its own shape.
    assert new / old == pytest.approx(measured, rel=0.15)


def test_many_indexes_queue_on_the_lock_manager_until_18(xactsim):
    results = sweep(xactsim, "lock-manager", "--vary", "clients.clients.count=16,224",
                    "--vary", "postgres.version=17,18")
    few_17, _, many_17, many_18 = tps(results, "clients")
    assert many_17 < few_17 and many_18 > 10 * many_17
    assert (results[2]["findings"][0]["cause"], results[3]["findings"][0]["kind"]) == ("locks", "healthy")


@pytest.mark.long
@pytest.mark.parametrize("least_dead", [
    20_000, pytest.param(25_000, marks=short_of("it is too slow, and makes 24,600"))])
def test_a_queue_decays_behind_a_report_and_recovers_when_it_ends(xactsim, least_dead):
    result = run(xactsim, "queue-behind-report", *sets("report_s=40", "duration=70s"))
    assert tps_at(result, "consumers", 70) == pytest.approx(5300, rel=0.1)
    dead = [step["tables"]["job"]["dead_versions"] for step in result["timeline"]]
    assert dead[:4] == sorted(dead[:4]) and dead[3] > least_dead
    assert dead[-1] is None and result["tables"]["job"]["vacuums"] > 0  # Nothing holds them, so they are not estimated.


@pytest.mark.long
@short_of("it is 41% slower")
def test_a_queue_is_about_as_slow_as_published_after_40_s_behind_a_report(xactsim):
    result = run(xactsim, "queue-behind-report", *sets("report_s=40", "duration=70s"))
    assert tps_at(result, "consumers", 40) == pytest.approx(920, rel=0.4)


@pytest.mark.long
def test_updates_outrun_the_commit_logs_buffers_until_17(xactsim):
    old, new = sweep(xactsim, "clog-thrash", *sets("duration=60s"))
    assert tps_at(old, "clients", 10) > 1.3 * tps_at(old, "clients", 60)
    assert tps_at(new, "clients", 60) > 1.4 * tps_at(old, "clients", 60)
    assert "slru_misses" in [finding["kind"] for finding in old["findings"]]
