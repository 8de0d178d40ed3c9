"""A sampled run gives the answer of full detail, or is not sampled."""

import functools
import itertools
import random
import statistics

import pytest
from conftest import Xactsim, long_if, short_of
from validation import sampling

POINT = "\\set a random(1, 100000)\nSELECT abalance FROM pgbench_accounts WHERE aid = :a;\n"
UPDATE = "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :{};\n"
SCRIPTS = {
    "point.sql": POINT,
    "range.sql": "\\set a random(1, 100)\nSELECT sum(abalance) FROM pgbench_accounts WHERE aid BETWEEN :a AND :a + 5;",
    "write.sql": "\\set a random(1, 50)\n" + UPDATE.format("a"),
    "pair.sql": f"\\set a random(1, 30)\n\\set b random(1, 30)\nBEGIN;\n{UPDATE.format('a')}{UPDATE.format('b')}END;\n",
    "batch.sql": f"BEGIN;\n\\repeat 70\n\\set a random(1, 100)\nSAVEPOINT s;\n{UPDATE.format('a')}\\endrepeat\n"
                 "\\sleep :hold ms\nCOMMIT;\n\\sleep :hold ms\n",
    "repeatable.sql": "BEGIN ISOLATION LEVEL REPEATABLE READ;\nSELECT abalance FROM pgbench_accounts WHERE aid = 1;\n"
                      "\\sleep 5 ms\nSELECT 1;\nCOMMIT;\n",
    "schema.sql": "CREATE TABLE job (id bigserial PRIMARY KEY, owner int);\nCREATE INDEX ON job (owner);\n"
                  "CREATE TABLE counter (id int PRIMARY KEY, left_over int);\n"
                  "CREATE TABLE tagged (id int PRIMARY KEY, tag int);\nCREATE INDEX ON tagged (tag);\n"
                  "INSERT INTO tagged SELECT g, g FROM generate_series(1, 50000) g;\n"
                  "CREATE TABLE plain (id int PRIMARY KEY, n int);\n"
                  "INSERT INTO plain SELECT g, 0 FROM generate_series(1, 50000) g;\n"
                  "INSERT INTO counter SELECT g, 1000000 FROM generate_series(1, 1000) g;\n",
    "scatter.sql": "\\set a random(1, 100000 * :scale)\n" + UPDATE.format("a"),
    "retag.sql": "\\set i random(1, 50000)\n\\set t random(1, 50000)\nUPDATE tagged SET tag = :t WHERE id = :i;\n",
    "hold.sql": "BEGIN ISOLATION LEVEL REPEATABLE READ;\nSELECT 1;\n\\sleep 100000 s\nCOMMIT;\n",
    "put.sql": "INSERT INTO job (owner) VALUES (NULL);\n",
    "take.sql": "DELETE FROM job WHERE id = (SELECT id FROM job ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED);\n",
    "sell.sql": "\\set c random(1, 1000)\n"
                "UPDATE counter SET left_over = left_over - 1 WHERE id = :c AND left_over > 0;",
    "share.sql": "\\set c random(1, 3)\nBEGIN;\nSELECT 1 FROM counter WHERE id = :c FOR SHARE;\nCOMMIT;\n",
    "relock.sql": "\\set i random(1, 50000)\nBEGIN;\nSELECT 1 FROM plain WHERE id = :i FOR UPDATE;\nSAVEPOINT s;\n"
                  "UPDATE plain SET n = n + 1 WHERE id = :i;\nCOMMIT;\n",
    "grow.sql": "\\set o random(1, 100000)\nINSERT INTO job (owner) VALUES (:o);\n"
                "SELECT count(*) FROM job WHERE owner = :o;\n",
    **{f"{time}.sql": f"/* xactsim: cpu={time} */ SELECT 1;\n" for time in ("200us", "10ms", "1s")},
}


def readers(*scripts, **keys):
    return {"script": list(scripts or ["point.sql"]), "count": 6, "protocol": "prepared", **keys}


def writers(rate=200):
    return {"script": "write.sql", "count": 4, "rate": rate}


def busy(script, count=8, **keys):
    return {"script": script, "count": count, "protocol": "prepared", **keys}


def holder(script="hold.sql", **keys):
    return {"script": script, "transactions": 1, **keys}


SCHEMA = {"file": "schema.sql", "pgbench_scale": 5}
SMALL_CLOG = {"version": 15,
              "settings": {"shared_buffers": "16MB", "synchronous_commit": "off", "autovacuum_naptime": "2s"}}
ASYNC = {"settings": {"synchronous_commit": "off"}}
# In each, the writes are skipped.
WRITERS = {
    "hot rows": {"duration": "70s", "clients": {"w": {"builtin": "tpcb-like", "count": 6}}},
    "old xids": {"duration": "25s", "postgres": SMALL_CLOG, "clients": {"w": busy("scatter.sql", 3)}},
    "old snapshot": {"duration": "25s", "postgres": SMALL_CLOG,
                     "clients": {"old": holder(), "w": busy("scatter.sql", 3)}},
    "shared rows": {"duration": "20s", "postgres": ASYNC, "clients": {"w": busy("share.sql", 5)}},
    "standby": {"duration": "20s", "standby": {}, "postgres": ASYNC, "clients": {"w": busy("scatter.sql", 3)}},
    "queue": {"duration": "150s", "clients": {
        "old": holder(stop="30s"), "put": busy("put.sql", 2, rate=2500), "take": busy("take.sql", 1)}},
}
# Each with the cause that keeps its writes from being skipped.
UNSKIPPABLE = {
    "counter.left_over": busy("sell.sql"), "size of a table": busy("grow.sql"), "standby": busy("scatter.sql")}


def periodic_overflow(count):
    return {"parameters": {"hold": 300}, "clients": {
        "r": readers("range.sql", count=count), "batch": {"script": "batch.sql"}, "w": writers()}}


READERS = {
    # Writers that wait so much are sampled only where full detail would take minutes.
    "periodic overflow": periodic_overflow(6),
    "even reads": {"clients": {"r": readers("point.sql@9", "200us.sql@1", count=12), "w": writers()}},
    "slow reads": {"clients": {"r": readers("point.sql@999", "10ms.sql@1", count=8), "w": writers()}},
}
UNSAMPLED = {
    "rare timeout": {"clients": {"r": readers("point.sql@99999", "1s.sql@1", statement_timeout="500ms")}},
    "lighter periodic overflow": periodic_overflow(3),
    "deadlocks": {"postgres": {"settings": {"deadlock_timeout": "100ms"}},
                  "clients": {"r": readers(), "w": {"script": "pair.sql", "count": 8}}},
    "standby conflict": {"standby": {"settings": {"max_standby_streaming_delay": "1ms"}}, "clients": {
        "r": readers(server="standby"), "q": {"script": "repeatable.sql", "server": "standby", "count": 8},
        "w": writers(1000)}},
}


def random_mix(seed):
    """Busy and even enough to be sampled: a batch is brief, and nobody times out behind it."""
    draw = random.Random(seed)
    slow = draw.choice(["range.sql@30", "200us.sql@50", "200us.sql@1", "10ms.sql@1"])
    clients = {"r": readers("point.sql@1000", slow, count=draw.choice([10, 12, 14])),
               "w": writers(draw.choice([50, 2000]))}
    if draw.random() < 0.4:
        clients["batch"] = {"script": "batch.sql"}
    elif draw.random() < 0.5:
        clients["w"]["lock_timeout"] = "20ms"
    return {"machine": {"cores": draw.choice([8, 32])}, "parameters": {"hold": 5}, "clients": clients}


# Seed 3 draws the mix of seed 1. In those of 2 and 6, the writers spend much of their time behind the batch.
SAMPLED = (READERS | {name: {"schema": SCHEMA} | keys for name, keys in WRITERS.items()}
           | {f"mix {seed}": random_mix(seed) for seed in (0, 1, 4, 5)})
UNSAMPLED |= {f"mix {seed}": random_mix(seed) for seed in (2, 6)}
QUICK = {"even reads", "old xids", "deadlocks"}


def write(xactsim, keys):
    for name, text in SCRIPTS.items():
        xactsim.write(name, text)
    return xactsim.write("s.json", {"duration": "10s"} | keys)


def error(ours, theirs, noise):
    return 0 if abs(ours - theirs) <= noise else abs(ours - theirs) / max(theirs, 1)


def transactions(sampled, whole):
    def counts(result):
        return [part["transactions"] for group in result["groups"].values() for part in [group, *group["scripts"]]]
    return max(error(ours, theirs, 3 * theirs ** 0.5)
               for ours, theirs in zip(counts(sampled), counts(whole), strict=True))


def p99(sampled, whole):
    """How far it lies outside its interval."""
    def outside(name, figure):
        low, high = sampled["sampling"]["intervals"][name]["latency_ms"]["p99"]
        return max(low / figure, figure / high, 1) - 1
    return max(outside(name, group["latency_ms"]["p99"]) for name, group in whole["groups"].items()
               if group["transactions"] > 0)


def group_intervals(sampled, whole):
    """The share that miss."""
    return 1 - statistics.mean(sampling.group_intervals(sampled, whole))


def server_intervals(sampled, whole):
    """The share that miss."""
    return 1 - statistics.mean(sampling.server_intervals(sampled, whole))


def findings(*results):
    """The places in the list that differ."""
    kinds = ([finding["kind"] for finding in result["findings"]] for result in results)
    return sum(ours != theirs for ours, theirs in itertools.zip_longest(*kinds))


def xids(*results):
    return error(*(result["servers"]["primary"]["xids"]["top"] for result in results), noise=200)


def multixacts(*results):
    return max(error(*(result["servers"]["primary"]["xids"][count] for result in results), noise=200)
               for count in ("multixacts", "multixact_members"))


def replayed(*results):
    """The standby's CPU time."""
    return error(*(result["servers"].get("standby", {"cpu_s": 0})["cpu_s"] for result in results), noise=0)


def clog_reads(*results):
    """Nothing is wrong with a figure that is left out."""
    ours, theirs = (result["servers"]["primary"]["slru"]["transaction"]["blks_read"] for result in results)
    return 0 if ours is None else error(ours, theirs, noise=1000)


# How far a sampled run may be from full detail, by each measure. Of some sixty 95% intervals, chance lets a tenth miss.
BOUNDS = {transactions: 0.05, p99: 0, group_intervals: 0.1, server_intervals: 0.1, findings: 0, xids: 0.05,
          multixacts: 0.1, replayed: 0.1, clog_reads: 0.3}
# Where it is further.
SHORTFALLS = {
    (server_intervals, "old snapshot"): "over a tenth of the server's intervals miss",
    (findings, "old snapshot"): "data pages take 26% of the time in full detail, and just under the 25% of a finding",
    (group_intervals, "mix 1"): "in full detail this seed's batch does 48 TPS, where other seeds' do 53 to 55",
    (server_intervals, "periodic overflow"): "a quarter miss, as few windows see the burst after the batch's commit"}


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    """Gives a load's result as it comes, and in full detail."""
    @functools.cache
    def run(name):
        xactsim = Xactsim(tmp_path_factory.mktemp("load"))
        scenario = write(xactsim, SAMPLED[name])
        return xactsim.json("run", scenario), xactsim.json("run", scenario, "--no-sampling")
    return run


def comparison(measure, name, *marks):
    return pytest.param(measure, name, marks=[*marks, *long_if(name not in QUICK).marks])


@pytest.mark.parametrize("name", [long_if(name not in QUICK, name) for name in SAMPLED])
def test_an_even_load_is_sampled_and_gets_narrow_intervals(both, name):
    sampled, whole = both(name)
    assert sampled["sampling"] and "why_not_sampled" not in sampled and not whole["sampling"]
    assert all(group["failed"] == 0 for result in (sampled, whole) for group in result["groups"].values())
    server = sampled["sampling"]["server_intervals"]["primary"]
    assert {"wait_events", "profile", "lwlocks", "cpu_s"} <= server.keys()
    assert ("xids" in server) == sampled["skipped_writes"] == (name in WRITERS)
    assert sampled["sampling"]["extrapolated_groups"]
    for group in sampled["sampling"]["extrapolated_groups"]:
        low, high = sampled["sampling"]["intervals"][group]["tps"]
        assert low < high < 1.1 * low
        assert low <= whole["groups"][group]["tps"] <= high
    assert group_intervals(sampled, sampled) == server_intervals(sampled, sampled) == 0


@pytest.mark.parametrize("measure, name", [
    comparison(measure, name, *([short_of(SHORTFALLS[measure, name])] if (measure, name) in SHORTFALLS else []))
    for name in SAMPLED for measure in BOUNDS])
def test_a_sampled_run_is_close_to_full_detail(both, measure, name):
    assert measure(*both(name)) <= BOUNDS[measure]


@pytest.mark.long
def test_a_shortfall_has_not_grown(both):
    assert server_intervals(*both("old snapshot")) <= 0.25
    assert server_intervals(*both("periodic overflow")) <= 0.35
    assert group_intervals(*both("mix 1")) <= 0.2


@pytest.mark.parametrize("name", [long_if(name not in QUICK, name) for name in WRITERS])
def test_skipped_writes_leave_the_rows_of_real_ones(both, name):
    sampled, whole = both(name)
    for table, figures in whole["tables"].items():
        assert sampled["tables"][table]["live_rows"] == pytest.approx(figures["live_rows"], rel=0.05, abs=500)


@pytest.mark.parametrize("name", [long_if(name not in QUICK, name) for name in WRITERS])
def test_skipped_writes_leave_the_tables_of_real_ones(both, name):
    sampled, whole = both(name)
    assert (sampled["servers"]["primary"]["slru"]["transaction"]["blks_read"] is None) == (name == "old snapshot")
    for table, figures in whole["tables"].items():
        given = sampled["tables"][table]
        # The sizes of these two small, hot tables can't be estimated.
        if given["size_bytes"] is not None or table not in ("pgbench_branches", "pgbench_tellers"):
            assert given["size_bytes"] == pytest.approx(figures["size_bytes"], rel=0.1, abs=2 ** 20)
        assert given["index_bytes"] in (None, pytest.approx(figures["index_bytes"], rel=0.1, abs=2 ** 20))
        assert given["dead_versions"] in (None, pytest.approx(figures["dead_versions"], rel=0.1, abs=100))
    if name == "old snapshot":
        assert sampled["tables"]["pgbench_accounts"]["dead_versions"]


@pytest.mark.parametrize("seed", [long_if(seed != 13, seed) for seed in (13, 27, 33, 44, 59)])
def test_rare_events_happen_between_windows_as_often_as_in_full_detail(seed):
    sampled, whole = sampling.both(seed)
    assert sampled["sampling"] and any(sampling.rare_events(whole))
    assert all(sampling.events_agree(sampled, whole))
    assert sampling.troubles(sampled) == sampling.troubles(whole)


def test_inserts_of_cached_sequence_values_are_skipped(xactsim):
    result = xactsim.json("run", write(xactsim, {
        "schema": SCHEMA | {"sequence_cache": 100}, "postgres": ASYNC, "duration": "1s",
        "clients": {"old": holder(age="10min"), "put": busy("put.sql", 80, rate=5000)}}), timeout=20)
    assert result["events"] < 600 * 5000
    assert result["tables"]["job"]["live_rows"] == pytest.approx(601 * 5000, rel=0.02)


def test_a_purge_finds_all_the_rows_that_a_busy_group_has_added(xactsim):
    xactsim.write("purge.sql", "\\sleep 4 s\nDELETE FROM job WHERE id < (SELECT max(id) FROM job) - 10;")
    result = xactsim.json("run", write(xactsim, {"schema": SCHEMA, "clients": {
        "w": busy("scatter.sql", 4), "put": busy("put.sql", 4, rate=3000), "purge": {"script": "purge.sql"}},
        "postgres": {"settings": {"synchronous_commit": "off"}}}))
    assert result["tables"]["job"]["live_rows"] == pytest.approx(2 * 3000, rel=0.1)


@pytest.mark.parametrize("name", [long_if(name not in QUICK, name) for name in UNSAMPLED])
def test_a_load_that_windows_cannot_hold_is_not_sampled(xactsim, name):
    result = xactsim.json("run", write(xactsim, UNSAMPLED[name]))
    assert not result["sampling"] and result["why_not_sampled"]


@pytest.mark.parametrize("cause", UNSKIPPABLE)
def test_writes_are_not_skipped_where_nothing_can_stand_in_for_them(xactsim, cause):
    keys = {"schema": SCHEMA, "clients": {"old": holder(age="1h"), "w": UNSKIPPABLE[cause] | {"rate": 3000}}}
    keys["clients"] |= {"far": readers(server="standby", rate=10)} if cause == "standby" else {}
    error = xactsim("run", write(xactsim, keys), status=2, timeout=60).stderr
    assert "the limit is 5 million" in error and cause in error


@pytest.mark.long
def test_an_hour_takes_fewer_events_than_it_has_transactions(xactsim):
    hour = xactsim.json("bench", "-c", 8, "-s", 10, "-T", 3600)
    count = hour["groups"]["clients"]["transactions"]
    assert hour["events"] < count
    assert hour["wraparound"]["xids"]["age"] == pytest.approx(count, rel=0.02)
    assert hour["tables"]["pgbench_history"]["live_rows"] == pytest.approx(count, rel=0.02)
    assert hour["tables"]["pgbench_branches"]["vacuums"] > 40


@pytest.mark.long
def test_a_claim_behind_an_hour_old_snapshot_takes_as_long_as_on_a_real_server(xactsim):
    """PostgreSQL 15.18 took 11.7 ms behind 180,000 dead rows."""
    result = xactsim.json("run", write(xactsim, {"schema": SCHEMA, "duration": "2s", "clients": {
        "old": holder(age="1h"), "put": busy("put.sql", 1, rate=50), "take": busy("take.sql", rate=55)}}))
    assert result["tables"]["job"]["dead_versions"] == pytest.approx(180_000, rel=0.05)
    assert result["groups"]["take"]["latency_ms"]["mean"] == pytest.approx(11.7, rel=0.4)


@pytest.mark.long
def test_an_age_leaves_the_history_of_a_warm_up_where_no_write_can_be_skipped(xactsim):
    def run(old, *flags, **keys):
        clients = {"old": old, "w": {"builtin": "tpcb-like", "count": 4, "rate": 300}}
        keys |= {"schema": {"pgbench_scale": 2}, "standby": {}, "duration": "3s", "clients": clients}
        return xactsim.json("run", write(xactsim, keys), *flags)

    aged, waited = run(holder(age="40s")), run(holder(), "--no-sampling", warmup="40s")
    assert not aged["skipped_writes"]
    ours, theirs = (result["groups"]["w"]["latency_ms"]["p50"] for result in (aged, waited))
    assert ours == pytest.approx(theirs, rel=0.05)
    heaps = (result["servers"]["primary"]["heap"] for result in (aged, waited))
    ours, theirs = (heap["versions_checked"] / heap["updates"] for heap in heaps)
    assert ours == pytest.approx(theirs, rel=0.05)


@pytest.mark.long
def test_an_age_with_skipped_multixacts_costs_what_a_warm_up_does_behind_a_standby_s_report(xactsim):
    def run(old, *flags, **keys):
        keys |= {"schema": SCHEMA, "standby": {"settings": {"hot_standby_feedback": "on"}}, "duration": "3s",
                 "postgres": {"version": 15}, "clients": {"old": old, "w": busy("relock.sql", rate=4000)}}
        return xactsim.json("run", write(xactsim, keys), *flags)

    def lookups(result):
        log = result["servers"]["primary"]["slru"]["multixact_offset"]
        return log["blks_read"] / result["groups"]["w"]["transactions"]

    aged = run(holder(age="100s", server="standby"))
    waited = run(holder(server="standby"), "--no-sampling", warmup="100s")
    assert aged["skipped_writes"] and aged["events"] < waited["events"] / 3
    assert lookups(aged) == pytest.approx(lookups(waited), rel=0.2)
    for ids in ("xids", "multixacts", "members"):
        assert aged["wraparound"][ids]["age"] == pytest.approx(waited["wraparound"][ids]["age"], rel=0.05)


def test_a_checkpoint_does_not_end_the_skipping_of_writes_that_a_standby_replays(xactsim):
    path = write(xactsim, {"schema": {"pgbench_scale": 10}, "standby": {}, "duration": "10min",
                           "clients": {"w": {"builtin": "simple-update", "count": 8}}})
    result = xactsim.json("run", path, timeout=30)
    assert result["skipped_writes"] and result["sampling"]["detailed_s"] < 7
    assert result["servers"]["primary"]["checkpoints"]["num_requested"] >= 2


def test_writes_are_skipped_only_once_replay_has_cancelled_a_standby_s_report(xactsim):
    def run(*flags):
        clients = {"old": holder(age="40s", server="standby"), "w": busy("scatter.sql", rate=5000)}
        standby = {"settings": {"max_standby_streaming_delay": "1s"}}
        return xactsim.json("run", write(xactsim, {"standby": standby, "duration": "1s", "clients": clients}), *flags)

    skipped, whole = run(), run("--no-sampling")
    assert skipped["skipped_writes"] and skipped["events"] < whole["events"] / 2
    assert skipped["warnings"] == whole["warnings"] and "fail before time zero" in whole["warnings"][0]
    assert skipped["wraparound"]["xids"]["age"] == pytest.approx(whole["wraparound"]["xids"]["age"], rel=0.05)


@pytest.mark.parametrize("delay", ["30s", "-1"])
def test_an_old_report_that_holds_replay_up_is_still_there_at_time_zero(xactsim, delay):
    def run(old, **keys):
        keys |= {"standby": {"settings": {"max_standby_streaming_delay": delay}}, "duration": "1s",
                 "clients": {"old": old, "w": writers(rate=1000)}}
        result = xactsim.json("run", write(xactsim, keys), timeout=20)
        assert not result["warnings"] and not result["skipped_writes"]
        return result["servers"]["standby"]["replay_lag_bytes"]

    waited = run(holder(server="standby"), warmup="10s")
    assert waited > 1e6 and run(holder(age="10s", server="standby")) == pytest.approx(waited, rel=0.1)


def test_an_old_transaction_that_waits_for_a_lock_holds_xmin_back(xactsim):
    xactsim.write("lock.sql", "SELECT pg_advisory_lock(7);\n\\sleep 100000 s\n")
    xactsim.write("wait.sql", "SELECT pg_advisory_lock(7);\n")
    result = xactsim.json("run", write(xactsim, {"duration": "2s", "clients": {
        "first": holder("lock.sql"), "second": holder("wait.sql", after="first", age="30s"),
        "w": writers() | {"after": "first"}}}))
    [held] = [finding["message"] for finding in result["findings"] if finding["kind"] == "xmin_held"]
    assert "wait.sql:1" in held and not any("set-up took" in warning for warning in result["warnings"])
    assert result["tables"]["pgbench_accounts"]["dead_versions"] == pytest.approx(200 * 32, rel=0.05)


def test_skipped_updates_of_an_indexed_column_leave_a_dead_version_each_and_an_unknown_size(xactsim):
    result = xactsim.json("run", write(xactsim, {"schema": SCHEMA, "clients": {"w": busy("retag.sql", 7)},
                                                 "postgres": {"settings": {"synchronous_commit": "off"}}}))
    assert result["skipped_writes"]
    assert result["tables"]["tagged"]["dead_versions"] == pytest.approx(result["groups"]["w"]["transactions"], rel=0.1)
    assert result["tables"]["tagged"]["size_bytes"] is result["servers"]["primary"]["heap"]["prunes"] is None


@pytest.mark.long
def test_a_group_at_the_limit_of_its_rate_is_not_given_a_sampled_latency_without_a_warning(xactsim):
    def run(duration, **keys):
        return xactsim.json("run", write(xactsim, {"duration": duration, "clients": {"r": readers(**keys)}}))

    most = run("100s")["groups"]["r"]["tps"]
    assert not run("100s", rate=round(0.6 * most))["warnings"]
    [warning] = run("100s", rate=round(2 * most))["warnings"]
    assert "still slowing" in warning
    limit = run("1000s", rate=round(most))
    assert "close to the highest rate" in limit["warnings"][0]
    assert limit["verdict"] != "healthy"
