"""import --stats: from a server's counters and samples to a verdict."""

import json
import re
import shutil
from typing import Callable

import pytest
from conftest import Xactsim
from scratch_server import ScratchServer
from troubles import SCHEMA, running

TWO_CORES = ["--set", "machine.vcpus=2"]


@pytest.fixture
def data(xactsim, root):
    shutil.copytree(root / "tests" / "data" / "counters", xactsim.folder, dirs_exist_ok=True)
    return xactsim.folder


def imported(xactsim, *arguments):
    xactsim("import", "--stats", *arguments, "--force")
    return json.loads((xactsim.folder / "imported" / "scenario.json").read_text())


def diagnosed(xactsim, *arguments):
    imported(xactsim, *arguments)
    return xactsim.json("run", "imported")


def troubles(result, observed):
    """The messages of the findings that are not mere information, by cause or kind."""
    return {finding.get("cause", finding["kind"]): finding["message"] for finding in result["findings"]
            if finding["severity"] != "info" and finding.get("observed", False) == observed}


def differing(result):
    return [row for row in result["observed"] if not row["agrees"]]


def collected(xactsim, states, tps=1000, xids=100, first=None, last=None, records=()):
    """Writes what collect.sql would print in ten seconds."""
    def counters(time_s):
        return {"xactsim": "counters", "time_s": time_s, "xids": xids * time_s, "multixacts": 0,
                "transactions": tps * time_s, "slru": {"Subtrans": {"blks_hit": 0, "blks_read": 0}}}

    return xactsim.write("stats.txt", "\n".join(map(json.dumps, [
        {"xactsim": "server", "version": 15, "standby": False, "sees_all_sessions": True, "settings": {}},
        counters(0) | (first or {}), *[{"xactsim": "sessions", "states": states}] * 50, counters(10) | (last or {}),
        *records])))


@pytest.fixture(scope="module")
def server():
    with ScratchServer(shared_preload_libraries="pg_stat_statements") as scratch:
        scratch.sql(SCHEMA)
        yield scratch


def collect(xactsim, server, seconds):
    script = xactsim("collect").stdout
    output = server.run("psql", "-X", "-U", "monitor", "-d", "postgres", "-v", f"seconds={seconds}", input=script)
    return xactsim.write("stats.txt", output.stdout)


@pytest.mark.parametrize("load, trouble, words", [
    ("healthy", None, None),
    ("overflow", "subxid_overflow", "pg_subtrans"),
    pytest.param("hot_parent", "hot_rows", "query id", marks=pytest.mark.long),
    ("queue", "dead_versions", "of jobs .* idle in transaction"),
    pytest.param("savepoint", "multixact_source", "under a savepoint", marks=pytest.mark.long),
    pytest.param("indexes", "fast_path", "on products", marks=pytest.mark.long),
])
def test_a_real_servers_trouble_is_found_and_reproduced(xactsim, server, load, trouble, words):
    with running(server, load):
        stats = collect(xactsim, server, 4)
    result = diagnosed(xactsim, stats, *TWO_CORES)

    assert not re.search("SELECT|UPDATE", re.sub(r'"statements": {.*?}', "", stats.read_text()))
    assert result["verdict"] == ("unhealthy" if trouble else "healthy"), result["findings"]
    if trouble:
        assert re.search(words, troubles(result, observed=True)[trouble])
        assert trouble in [finding.get("cause", finding["kind"]) for finding in result["findings"]
                           if not finding.get("observed")]


def test_collect_samples_every_modelled_setting_and_the_sizes_of_tables(xactsim, server):
    modelled = xactsim.json("bench", "-S", "-t", "1", "--set", "postgres.version=18")["settings"]["in_force"]
    script = xactsim("collect").stdout
    records = {record["xactsim"]: record for record in map(
        json.loads, re.findall("^{.*", collect(xactsim, server, 0.1).read_text(), re.M))}

    assert len(modelled) > 40 and [name for name in modelled if f"'{name}'" not in script] == []
    assert records["server"]["settings"]["default_transaction_isolation"] == "read committed"
    assert records["tables"]["rows"]["accounts"] == 50000


def test_an_application_with_and_without_a_hot_row(xactsim, data):
    well = diagnosed(xactsim, "stats_healthy.txt", *TWO_CORES)
    hot = diagnosed(xactsim, "stats_hotfk.txt", *TWO_CORES)
    figures = {row["measure"]: row["simulated"] for row in hot["observed"]}
    spread = xactsim.json("run", "imported", "--set", "clients.row_rivals.spread=16")

    assert well["verdict"] == "healthy" and hot["verdict"] == "unhealthy"
    assert list(troubles(hot, observed=True)) == ["hot_rows"]
    assert list(troubles(hot, observed=False)) == ["hot_rows", "multixact_source"]
    assert not differing(hot)
    assert figures["multixacts per second"] == pytest.approx(14, rel=0.3)
    assert figures["transactions per second"] == pytest.approx(200, rel=0.15)
    assert figures["active sessions: Lock:transactionid"] == pytest.approx(4.3, rel=0.25)
    assert spread["groups"]["row_rivals"]["tps"] > 2 * hot["groups"]["row_rivals"]["tps"]


def test_tuning_meets_a_busy_servers_work_and_flushes(xactsim):
    states = {"idle": 300, "CPU": 20, "IO:WALSync": 1, "LWLock:WALWrite": 6, "Lock:transactionid": 1.2}
    result = diagnosed(xactsim, collected(xactsim, states, tps=30000, xids=5000))

    assert result["verdict"] == "healthy"
    assert {row["measure"]: row["simulated"] for row in result["observed"]}["active sessions: CPU"] > 15


def test_a_wait_that_is_not_modelled_is_reported_and_is_never_healthy(xactsim):
    stats = collected(xactsim, {"idle": 20, "IO:BufFileRead": 30})

    assert re.search("still differs.*IO:BufFileRead", xactsim("import", "--stats", stats).stdout, re.S)
    assert xactsim.json("run", "imported")["verdict"] == "inconclusive"


@pytest.mark.parametrize("event, trouble", [("Lock:object", "notify"), ("Lock:advisory", "locks"),
                                            ("Lock:relation", "locks")])
def test_a_queue_for_another_lock_is_reproduced(xactsim, event, trouble):
    result = diagnosed(xactsim, collected(xactsim, {"idle": 5, "IO:WALSync": 1, event: 12}, xids=400))

    assert trouble in troubles(result, observed=True) and trouble in troubles(result, observed=False)
    assert not differing(result)


@pytest.mark.parametrize("live, age_s, found",
                         [(100, 5, True), (10**6, 600, True), (10**6, 5, False), (100, 0.1, False)])
def test_entries_without_rows_are_dead_versions_only_behind_a_holder(xactsim, live, age_s, found):
    def tables(seconds):
        return {"tables": {"jobs": {"dead": 20000, "live": live, "index_scans": 100 * seconds,
                                    "entries_read": 10**6 * seconds, "fetched": 100 * seconds}}}

    holders = {"holders": [{"kind": "session", "age_s": age_s, "xid_age": 500}]}
    stats = collected(xactsim, {"idle": 9}, first=tables(0), last=tables(10) | holders)

    assert ("scans of jobs" in xactsim("import", "--stats", stats, "--set", "observed=null").stdout) == found


def test_arrears_are_found_in_the_figures_themselves(xactsim):
    slot = {"kind": "slot", "name": "forgotten", "age_s": None, "xid_age": 2_100_000_000}
    ages = {"xactsim": "ages", "xids": 2_100_000_000, "multixacts": 1}
    result = diagnosed(xactsim, collected(xactsim, {"idle": 9}, xids=500, last={"holders": [slot]}, records=[ages]))
    found = {finding["kind"]: finding for finding in result["findings"] if finding.get("observed")}

    assert "forgotten" in found["xmin_held"]["message"] and "slot" in found["xmin_held"]["remedy"]
    assert found["wraparound"]["severity"] == "critical"
    assert found["wraparound"]["hours"] == pytest.approx(25, abs=2)


@pytest.mark.parametrize("files, statement", [
    ("wait_history.csv", "query id -8988"),
    ("wait_profile.csv", "query id -8988"),
    ("wait_history.csv statements_2.csv", "UPDATE shops SET"),
    ("statements_1.csv statements_2.csv --span 5s", "UPDATE shops SET"),
])
def test_a_samplers_or_pg_stat_statements_csv_shows_the_hot_row(xactsim, data, files, statement):
    result = diagnosed(xactsim, *files.split())

    assert statement in troubles(result, observed=True)["hot_rows"]
    assert result["scenario"]["observed"]["active_sessions"]["Lock:transactionid"] == pytest.approx(6.9, abs=0.2)


def test_pg_stat_statements_shows_a_queue_behind_dead_versions(xactsim, data):
    output = xactsim("import", "--stats", "queue_statements_1.csv", "queue_statements_2.csv", "--span", "5s",
                     "--set", "observed=null").stdout

    assert re.search(r"dead\s+row\s+versions.*DELETE\s+FROM\s+jobs", output, re.S)


def test_the_exporter_gives_rates_and_settings_but_never_a_healthy_verdict(xactsim, data):
    result = diagnosed(xactsim, "exporter_1.txt", "exporter_2.txt", "--span", "5s")
    postgres = result["scenario"]["postgres"]

    assert result["verdict"] == "inconclusive"
    assert result["scenario"]["observed"]["tps"] == pytest.approx(90, abs=1)
    assert (postgres["version"], postgres["settings"]["shared_buffers"], postgres["settings"]["fsync"]) == (
        15, "128MB", "off")


def test_a_newer_exporters_waits_and_ages_are_read_with_their_times(xactsim):
    def scrape(time_s):
        return "".join(f"{metric} {value} {1700000000000 + 1000 * time_s}\n" for metric, value in {
            'pg_stat_database_xact_commit{datname="a \\"}b",}': 500 * time_s,
            'pg_stat_activity_count{state="active",wait_event_type="Lock",wait_event="tuple"}': 9,
            'pg_stat_activity_count{state="active",wait_event_type="",wait_event=""}': 2,
            'pg_stat_activity_count{backend_type="walsender",state="active",wait_event="X"}': 4,
            'pg_database_wraparound_age_datfrozenxid_seconds{datname="a"}': 200 * time_s,
            'pg_database_wraparound_age_datminmxid_seconds{datname="a"}': 7}.items())

    observed = imported(xactsim, xactsim.write("metrics", scrape(0) + scrape(60)))["observed"]

    assert (observed["tps"], observed["xids_per_s"]) == (500, 200)
    assert observed["active_sessions"] == {"CPU": 1, "Lock:tuple": 9}


@pytest.mark.parametrize("separator", [",", ";", "\t", " | "])
def test_an_incident_is_found_in_a_long_history_of_active_sessions_and_its_literals_stay_out(xactsim, separator):
    rows = [["ash_time", "pid", "wait_event_type", "wait_event", "state", "query"]]
    for second in range(3000):
        time = f"2025-03-01 02:{second // 60:02}:{second % 60:02}.5+01"
        rows.append([time, "1", "CPU", "CPU", "active", "SELECT 1"])
        rows += [[time, str(pid), "Lock", "tuple", "active", "UPDATE t SET v = 'secret' WHERE id = 4711"]
                 for pid in range(2, 12) if 1000 <= second < 1100]
    text = "Last night\n\n" + "\r\n".join(map(separator.join, rows))
    scenario = imported(xactsim, xactsim.write("ash.csv", text.encode("utf-16")))

    assert scenario["observed"]["active_sessions"] == {"CPU": 1, "Lock:tuple": 10}
    assert scenario["observed"]["statements"]["Lock:tuple"] == "UPDATE t SET v = ? WHERE id = ?"


def test_samples_that_found_nobody_count_in_the_average(xactsim):
    rows = "".join(f"{second},7,Lock,tuple\n" for second in [0, 1, 2, 3, 4, 9])

    observed = imported(xactsim, xactsim.write("ash.csv", "ts,pid,event_type,event\n" + rows))["observed"]
    assert observed["active_sessions"] == {"Lock:tuple": 0.6}


@pytest.mark.parametrize("files, text, complaint", [
    ("statements_2.csv", "", "--span"),
    ("exporter_1.txt exporter_2.txt", "", "--span"),
    ("exporter_2.txt exporter_1.txt --span 5s", "", "oldest first"),
    ("statements_2.csv statements_1.csv --span 5s", "", "oldest first"),
    ("stats_hotfk.txt stats_healthy.txt", "", "without another"),
    ("bad", "hello\n", "bad: this is not the output"),
    ("bad", "ts,event\n01/02/2025 10:00,tuple\n", "bad:2: ts must be a time"),
    ("bad", "ts,pid,event\n1,2,tuple\n1,2\n", "bad:3: this row has 2 cells"),
    ("bad", "wait_event,count\ntuple,2\ntuple,3\n", "bad:3: this wait comes again"),
    ("bad --span 1s", 'query;calls\nSELECT 1;"1,5"\n', "bad:2: calls must be a plain number"),
    ("bad --span 1s", 'query,calls\n"SELECT 1,5\n', "bad:2: a quoted cell never ends"),
    ("bad", 'pg_up 1\npg_stat_activity_count{state="active} 1\n', "bad:2: expected a metric"),
    ("bad", 'pg_up{server="a"} 1\npg_up{server="b"} 1\n', "bad:2: this is a second server"),
])
def test_files_that_cannot_be_read_with_certainty_are_refused(xactsim, data, files, text, complaint):
    xactsim.write("bad", text)

    assert complaint in xactsim("import", "--stats", *files.split(), status=2).stderr


def waits_csv(header: str, row: Callable[[int, int], str]) -> str:
    """Eight sessions in twelve samples."""
    rows = [f"{second},{100 + at},{row(second, at)}\n" for second in range(12) for at in range(8)]
    return header + "\n" + "".join(rows)


@pytest.mark.parametrize("header, start", [("now,pid,backend_type,state,wait_event_type,wait_event",
                                            "client backend,active,"), ("ts,pid,event_type,event", "")])
def test_a_wait_for_a_foreign_server_does_not_make_a_session_a_worker(xactsim: Xactsim, header: str,
                                                                      start: str) -> None:
    text = waits_csv(header, lambda second, at: start + ("Extension,Extension" if second == at else "Lock,tuple"))

    assert imported(xactsim, xactsim.write("waits.csv", text))["observed"]["active_sessions"] == {
        "Extension:Extension": 0.67, "Lock:tuple": 7.33}


def test_a_process_that_only_waits_in_an_extension_is_a_worker(xactsim: Xactsim) -> None:
    text = waits_csv("ts,pid,event_type,event", lambda _, at: "Lock,tuple" if at else "Extension,CollectorMain")

    assert imported(xactsim, xactsim.write("waits.csv", text))["observed"]["active_sessions"] == {"Lock:tuple": 7}


@pytest.mark.parametrize("wait", ["LWLock,BufferContent", "Buffer,BufferExclusive"])
def test_waits_for_pages_are_known_by_the_names_of_each_version(xactsim: Xactsim, wait: str) -> None:
    text = waits_csv("now,pid,wait_event_type,wait_event", lambda _, at: wait if at else ",")

    assert "hot rows and their pages" in xactsim("import", "--stats", xactsim.write("waits.csv", text)).stdout


@pytest.mark.parametrize("version, running", [("0.17.1", 1), ("0.18.0", 2), ("v1.0.0", 2), ("", 1)])
def test_the_exporters_own_session_is_taken_off_only_where_it_counts_it(xactsim: Xactsim, version: str,
                                                                        running: int) -> None:
    scrapes = [xactsim.write(f"scrape-{at}", f'pg_stat_database_xact_commit{{datname="a"}} {6000 * at}\n'
                             'pg_stat_activity_count{state="active",wait_event_type="",wait_event=""} 2\n'
                             f'postgres_exporter_build_info{{version="{version}"}} 1\n') for at in (1, 2)]

    assert imported(xactsim, *scrapes, "--span", "60s")["observed"]["active_sessions"] == {"CPU": running}


@pytest.mark.parametrize("obstacle", [
    "CREATE SCHEMA ext; CREATE EXTENSION pg_stat_statements SCHEMA ext",
    "CREATE EXTENSION pg_stat_statements; REVOKE ALL ON pg_stat_statements FROM PUBLIC",
    "ALTER DATABASE guarded SET statement_timeout = '1s'",
])
def test_collect_gets_past_a_view_that_it_may_not_read_and_a_timeout(xactsim: Xactsim, server: ScratchServer,
                                                                     obstacle: str) -> None:
    server.run("psql", "-X", "-c", "DROP DATABASE IF EXISTS guarded", "-c", "CREATE DATABASE guarded")
    server.run("psql", "-X", "-d", "guarded", "-c", obstacle)
    script = xactsim("collect").stdout.replace("COMMIT;", "SHOW statement_timeout;")
    output = server.run("psql", "-X", "-U", "monitor", "-d", "guarded", "-v", "seconds=0.1", input=script).stdout

    assert output.count('"xactsim": "counters"') == 2 and output.endswith("\n0\n")
    assert ('"statement_timeout": "1s"' in output) == ("timeout" in obstacle)
