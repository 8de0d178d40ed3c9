"""A sampled run gives the answer of full detail, or is not sampled."""

import random
import statistics

import pytest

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
                  "INSERT INTO counter SELECT g, 1000000 FROM generate_series(1, 1000) g;\n",
    "scatter.sql": "\\set a random(1, 100000 * :scale)\n" + UPDATE.format("a"),
    "retag.sql": "\\set i random(1, 50000)\n\\set t random(1, 50000)\nUPDATE tagged SET tag = :t WHERE id = :i;\n",
    "undo.sql": "\\set a random(1, 100000 * :scale)\nBEGIN;\n" + UPDATE.format("a") + "ROLLBACK;\n",
    "hold.sql": "BEGIN ISOLATION LEVEL REPEATABLE READ;\nSELECT 1;\n\\sleep 100000 s\nCOMMIT;\n",
    "put.sql": "INSERT INTO job (owner) VALUES (NULL);\n",
    "take.sql": "DELETE FROM job WHERE id = (SELECT id FROM job ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED);\n",
    "sell.sql": "\\set c random(1, 1000)\n"
                "UPDATE counter SET left_over = left_over - 1 WHERE id = :c AND left_over > 0;",
    "share.sql": "SELECT 1 FROM counter WHERE id = 1 FOR SHARE;\n",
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
# In each, the writes are skipped.
WRITERS = {
    "hot rows": {"duration": "70s", "clients": {"w": {"builtin": "tpcb-like", "count": 6}}},
    "old xids": {"duration": "25s", "postgres": SMALL_CLOG, "clients": {"w": busy("scatter.sql", 3)}},
    "old snapshot": {"duration": "25s", "postgres": SMALL_CLOG,
                     "clients": {"old": holder(), "w": busy("scatter.sql", 3)}},
    "queue": {"duration": "20s", "clients": {
        "old": holder(stop="12s"), "put": busy("put.sql", 2, rate=2500), "take": busy("take.sql", 1)}},
}
# Each with the cause that keeps its writes from being skipped.
UNSKIPPABLE = {
    "counter.left_over": busy("sell.sql"), "MultiXacts": busy("share.sql"), "size of a table": busy("grow.sql"),
    "standby": busy("scatter.sql")}

# Each with whether it is sampled.
CASES = {
    "even reads": (True, {"clients": {"r": readers("point.sql@9", "200us.sql@1", count=12), "w": writers()}}),
    "slow reads": (True, {"clients": {"r": readers("point.sql@999", "10ms.sql@1", count=8), "w": writers()}}),
    "rare timeout": (False, {"clients": {"r": readers("point.sql@99999", "1s.sql@1", statement_timeout="500ms")}}),
    "periodic overflow": (False, {"parameters": {"hold": 300}, "clients": {
        "r": readers("range.sql"), "batch": {"script": "batch.sql"}, "w": writers()}}),
    "deadlocks": (False, {"postgres": {"settings": {"deadlock_timeout": "100ms"}},
                          "clients": {"r": readers(), "w": {"script": "pair.sql", "count": 8}}}),
    "standby conflict": (False, {"standby": {"settings": {"max_standby_streaming_delay": "1ms"}}, "clients": {
        "r": readers(server="standby"), "q": {"script": "repeatable.sql", "server": "standby", "count": 8},
        "w": writers(1000)}}),
}


def random_mix(seed):
    draw = random.Random(seed)
    slow = draw.choice(["range.sql@300", "200us.sql@50", "200us.sql@1", "10ms.sql@1"])
    clients = {"r": readers("point.sql@1000", slow, count=draw.choice([6, 10])), "w": writers(draw.choice([50, 2000]))}
    if draw.random() < 0.4:
        clients["batch"] = {"script": "batch.sql"}
    if draw.random() < 0.3:
        clients["w"]["lock_timeout"] = "20ms"
    return {"machine": {"cores": draw.choice([4, 32])}, "parameters": {"hold": draw.choice([5, 2000])},
            "clients": clients}


def write(xactsim, keys):
    for name, text in SCRIPTS.items():
        xactsim.write(name, text)
    return xactsim.write("s.json", {"duration": "10s"} | keys)


def covered(intervals, figures):
    """For each interval, whether it holds the figure that has its place."""
    if intervals is None:
        return []
    if isinstance(intervals, dict):
        return [holds for key, part in intervals.items() for holds in covered(part, figures.get(key, 0))]
    if isinstance(intervals[0], (dict, list)):
        return [holds for pair in zip(intervals, figures, strict=True) for holds in covered(*pair)]
    return [intervals[0] <= figures <= intervals[1]]


def check_intervals(quick, whole):
    for result in (quick, whole):
        for name, group in result["groups"].items():
            group["timeline_tps"] = [step["groups"][name]["tps"] for step in result["timeline"]]
    groups, servers = quick["sampling"]["intervals"], quick["sampling"]["server_intervals"]
    assert all(covered(groups, quick["groups"]) + covered(servers, quick["servers"]))
    assert {"wait_events", "profile", "lwlocks", "cpu_s"} <= servers["primary"].keys()
    assert ("xids" in servers["primary"]) == quick["skipped_writes"]
    assert statistics.mean(covered(groups, whole["groups"])) >= 0.8
    if not quick["skipped_writes"]:
        assert statistics.mean(covered(servers, whole["servers"])) >= 0.8
    for name in quick["sampling"]["extrapolated_groups"]:
        low, high = groups[name]["tps"]
        assert low < high < 1.1 * low


def compare(xactsim, keys):
    scenario = write(xactsim, keys)
    quick = xactsim.json("run", scenario)
    if not quick["sampling"]:
        return quick
    whole = xactsim.json("run", scenario, "--no-sampling")
    for name, group in whole["groups"].items():
        seen, intervals = quick["groups"][name], quick["sampling"]["intervals"][name]
        assert seen["failed"] == group["failed"] == 0
        for ours, theirs in zip([seen, *seen["scripts"]], [group, *group["scripts"]], strict=True):
            count = theirs["transactions"]
            assert ours["transactions"] == pytest.approx(count, rel=0.05, abs=max(0.05 * count, 3 * count ** 0.5))
        if group["transactions"] == 0:
            continue
        assert intervals["tps"][0] <= seen["tps"] <= intervals["tps"][1]
        low, high = intervals["latency_ms"]["p99"]
        assert low / 1.25 <= group["latency_ms"]["p99"] <= high * 1.25
    check_intervals(quick, whole)
    assert [finding["kind"] for finding in quick["findings"]] == [finding["kind"] for finding in whole["findings"]]
    ours, theirs = (result["servers"]["primary"] for result in (quick, whole))
    assert ours["xids"]["top"] == pytest.approx(theirs["xids"]["top"], rel=0.05, abs=200)
    if quick["skipped_writes"]:
        reads = theirs["slru"]["transaction"]["blks_read"]
        vacuums_own = theirs["xids"]["top"] / 10
        assert ours["slru"]["transaction"]["blks_read"] == pytest.approx(reads, abs=max(0.3 * reads, vacuums_own))
        for name, table in whole["tables"].items():
            assert quick["tables"][name]["live_rows"] == pytest.approx(table["live_rows"], rel=0.05, abs=500)
            assert quick["tables"][name]["size_bytes"] == pytest.approx(table["size_bytes"], rel=0.1, abs=2 ** 20)
    return quick


@pytest.mark.parametrize("name", CASES)
def test_a_load_is_sampled_only_if_windows_can_hold_it(xactsim, name):
    is_sampled, keys = CASES[name]
    result = compare(xactsim, keys)
    assert bool(result["sampling"]) == is_sampled == ("why_not_sampled" not in result)


@pytest.mark.parametrize("seed", range(6))
def test_a_random_mix_is_right_whether_sampled_or_not(xactsim, seed):
    result = compare(xactsim, random_mix(seed))
    assert result["measured_s"] == 10


@pytest.mark.parametrize("name", WRITERS)
def test_skipped_writes_leave_the_history_of_real_ones(xactsim, name):
    assert compare(xactsim, {"schema": SCHEMA} | WRITERS[name])["skipped_writes"]


@pytest.mark.parametrize("cause", UNSKIPPABLE)
def test_writes_are_not_skipped_where_nothing_can_stand_in_for_them(xactsim, cause):
    keys = {"schema": SCHEMA, "clients": {"old": holder(age="1h"), "w": UNSKIPPABLE[cause] | {"rate": 3000}}}
    error = xactsim("run", write(xactsim, keys | ({"standby": {}} if cause == "standby" else {})), status=2,
                    timeout=60).stderr
    assert "the limit is 5 million" in error and cause in error


def test_an_hour_takes_fewer_events_than_it_has_transactions(xactsim):
    hour = xactsim.json("bench", "-c", 8, "-s", 10, "-T", 3600)
    count = hour["groups"]["clients"]["transactions"]
    assert hour["events"] < count
    assert hour["wraparound"]["xids"]["age"] == pytest.approx(count, rel=0.02)
    assert hour["tables"]["pgbench_history"]["live_rows"] == pytest.approx(count, rel=0.02)
    assert hour["tables"]["pgbench_branches"]["vacuums"] > 40


def test_a_claim_behind_an_hour_old_snapshot_takes_as_long_as_on_a_real_server(xactsim):
    """PostgreSQL 15.18 took 11.7 ms behind 180,000 dead rows."""
    result = xactsim.json("run", write(xactsim, {"schema": SCHEMA, "duration": "2s", "clients": {
        "old": holder(age="1h"), "put": busy("put.sql", 1, rate=50), "take": busy("take.sql", rate=55)}}))
    assert result["tables"]["job"]["dead_versions"] == pytest.approx(180_000, rel=0.05)
    assert result["groups"]["take"]["latency_ms"]["mean"] == pytest.approx(11.7, rel=0.4)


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


def test_skipped_updates_of_an_indexed_column_fill_pages_with_dead_line_pointers(xactsim):
    result = xactsim.json("run", write(xactsim, {"schema": SCHEMA, "clients": {"w": busy("retag.sql", 7)},
                                                 "postgres": {"settings": {"synchronous_commit": "off"}}}))
    assert result["skipped_writes"]
    pointers = 50_000 + result["groups"]["w"]["transactions"]
    assert result["tables"]["tagged"]["size_bytes"] == pytest.approx(pointers / 291 * 8192, rel=0.1)


def test_vacuum_removes_skipped_rollbacks_behind_an_old_snapshot(xactsim):
    result = xactsim.json("run", write(xactsim, {"schema": SCHEMA, "duration": "60s", "postgres": SMALL_CLOG,
                                                 "clients": {"old": holder(), "w": busy("undo.sql")}}))
    assert result["skipped_writes"]
    assert result["tables"]["pgbench_accounts"]["dead_versions"] < result["groups"]["w"]["transactions"] / 5


def test_a_group_at_the_limit_of_its_rate_is_not_given_a_sampled_latency_without_a_warning(xactsim):
    def run(duration, **keys):
        return xactsim.json("run", write(xactsim, {"duration": duration, "clients": {"r": readers(**keys)}}))

    most = run("100s")["groups"]["r"]["tps"]
    assert not run("100s", rate=round(0.6 * most))["warnings"]
    assert not run("100s", rate=round(2 * most))["warnings"]
    limit = run("1000s", rate=round(most))
    assert "close to the highest rate" in limit["warnings"][0]
    assert limit["verdict"] != "healthy"
