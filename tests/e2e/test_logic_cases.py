"""Small cases in tests/data/logic, each with the value that PostgreSQL 15.18 gave."""

import pytest

from conftest import ROOT, short_of

CASES = ROOT / "tests" / "data" / "logic"


def run(xactsim, case, *settings):
    return xactsim.json("run", CASES / case, *[word for setting in settings for word in ("--set", setting)])


def bench(xactsim, case, *options):
    return xactsim.json("bench", *options, "-f", CASES / case / "w.sql", "--schema", CASES / case / "schema.sql")


def primary(result):
    return result["servers"]["primary"]


def slowest_ms(result, group):
    return result["groups"][group]["latency_ms"]["max"]


def accesses(server, slru):
    return server["slru"][slru]["blks_hit"] + server["slru"][slru]["blks_read"]


@pytest.mark.parametrize("case, failures", [
    ("index-concurrently", {"builder": "lock_timeout"}),
    ("delete-parent", {"no_action": "23503", "cascade": "serialization"}),
    ("deferred-check", {"app": "23503"}),
    ("merge-moved-row", {}),
    ("inheritance", {}),
    ("ctid", {}),
    ("merge-row-twice", {"merger": "21000"}),
    ("read-only", {"escapes": "25001"}),
    ("commit-in-procedure", {"definer": "2D000", "set_clause": "2D000", "writing_loop": "55000"}),
    ("plpgsql-errors", {"not_null": "22004", "bare_raise": "0Z002"}),
    ("standby-lock-conflict", {"report": "serialization"}),
    ("standby-snapshot-conflict", {"report": "serialization"}),
])
def test_the_same_groups_fail_for_the_same_causes(xactsim, case, failures):
    groups = run(xactsim, case)["groups"]
    assert {name: cause for name, group in groups.items() for cause in group["failures"]} == failures


@pytest.mark.parametrize("case", [
    "partition-foreign-key/pfk.json", "sequence-cache", "update-child-twice", "counts/serializable.json",
    "counts/temp_on_commit.json", "counts/deferrable_unique.json",
])
def test_a_live_server_gives_the_same_counts(xactsim, case):
    assert xactsim.json("verify", CASES / case)["match"]


@pytest.mark.parametrize("case, count, expected", [
    ("sequence-cache", "top", 5),
    ("counts/temp_on_commit.json", "top", 101),
    ("key-share-deleted-row", "multixacts", 0),
    ("partition-foreign-key/pfk.json", "multixacts", pytest.approx(776, rel=0.05)),
    ("update-child-twice", "multixacts", pytest.approx(771, rel=0.05)),
])
def test_xids(xactsim, case, count, expected):
    assert primary(run(xactsim, case))["xids"][count] == expected


def test_serializable_looks_up_the_writers_of_rows_that_it_cannot_see(xactsim):
    assert accesses(primary(run(xactsim, "counts/serializable.json")), "subtransaction") == 37062


@pytest.mark.parametrize("case, version, taken, missed", [
    ("many-indexes", 15, 26, 10), ("many-indexes", 17, 26, 10), ("many-indexes", 18, 26, 0),
    ("many-partitions", 15, 301, 285),
])
def test_locks_that_miss_the_fast_path(xactsim, case, version, taken, missed):
    group = "c" if case == "many-indexes" else "readers"
    result = run(xactsim, case, f"postgres.version={version}", "duration=null", "warmup=0s",
                 f"clients.{group}.count=1", f"clients.{group}.transactions=1")
    assert primary(result)["relation_locks"] == {"fast_path": taken - missed, "missed_fast_path": missed}


def test_a_query_that_prunes_nothing_pays_for_every_partition(xactsim):
    def tps(*settings):
        result = run(xactsim, "many-partitions", "clients.readers.count=1", "duration=300ms", *settings)
        return result["groups"]["readers"]["tps"]
    assert tps("schema.file=plain.sql") / tps() == pytest.approx(37, rel=0.3)


@pytest.mark.parametrize("number, blocked", [(1, []), (2, []), (3, ["write"]), (4, ["read", "write"])])
def test_ddl_blocks_whom_its_lock_level_does(xactsim, number, blocked):
    result = run(xactsim, f"ddl-locks/s{number}.json")
    assert [group for group in ("read", "write") if slowest_ms(result, group) > 500] == blocked


def test_a_deadlock_of_two_upgrades_is_found_at_once(xactsim):
    # Two real machines gave 206 and 359.
    assert 206 < bench(xactsim, "upgrade-deadlock", "-c", 2, "-T", 5)["groups"]["clients"]["tps"] < 1.15 * 359


def extension_share(xactsim, version):
    server = primary(bench(xactsim, "extension", "-c", 32, "-t", 100, "--set", f"postgres.version={version}",
                           "--set", "machine.cores=2", "--set", "machine.threads_per_core=1"))
    waits = {name: seconds for name, seconds in server["wait_events"].items() if name != "Client:ClientRead"}
    return waits["Lock:extend"] / (sum(waits.values()) + server["cpu_s"])


def test_inserters_queue_to_extend_a_table_and_less_so_from_16(xactsim):
    old, new = extension_share(xactsim, 15), extension_share(xactsim, 17)
    # On two real cores, 15 spent from 31% to 55% there, the more the faster the disk.
    assert 0.3 < old < 0.6 and 0.01 < new < 0.6 * old


@pytest.mark.parametrize("version, share", [
    pytest.param(15, 0.31, marks=short_of("its share is 0.46, as on a real server with a fast disk")),
    pytest.param(17, 0.15, marks=short_of("its share is 0.2 to 0.27, by the seed"))])
def test_inserters_queue_to_extend_a_table_as_long_as_on_a_real_server(xactsim, version, share):
    assert extension_share(xactsim, version) == pytest.approx(share, rel=0.3)


# By depth, the milliseconds of an update under open savepoints and after released ones.
UPDATE_MS = {900: (2.7, 0.13), 1800: (12.6, 0.22), 3600: (50, 0.5)}
TOO_FAST = short_of("an update under 1,800 savepoints or more takes 32% to 49% too little time")


def update_ms(xactsim, depth, release):
    result = run(xactsim, "open-savepoints", f"depth={depth}", f"release={release}", "updates=20")
    update = next(s for s in result["groups"]["boot"]["scripts"][0]["statements"] if s["text"].startswith("UPDATE"))
    return 1000 * update["total_s"] / update["calls"]


@pytest.mark.parametrize("depth, release, tolerance", [
    (900, 0, 0.25), (900, 1, 0.25), (1800, 0, 0.4), (1800, 1, 0.35), (3600, 0, 0.4), (3600, 1, 0.5),
    *(pytest.param(depth, release, 0.25, marks=TOO_FAST) for depth in (1800, 3600) for release in (0, 1))])
def test_an_update_under_many_savepoints_takes_a_real_servers_time(xactsim, depth, release, tolerance):
    assert update_ms(xactsim, depth, release) == pytest.approx(UPDATE_MS[depth][release], rel=tolerance)


def test_open_savepoints_are_walked_for_every_row(xactsim):
    """The growth does not depend on the machine's speed."""
    growth = update_ms(xactsim, 3600, 0) / update_ms(xactsim, 900, 0)
    assert growth == pytest.approx(UPDATE_MS[3600][0] / UPDATE_MS[900][0], rel=0.2)


def test_a_client_that_catches_errors_piles_up_subxids(xactsim):
    def repack(tries):
        result = run(xactsim, "retry-after-error", "clients.repack.script=catching.sql", f"tries={tries}",
                     "clients.app.count=1", "warmup=0s", "duration=1ms")
        return result["groups"]["repack"]["scripts"][0], [finding["kind"] for finding in result["findings"]]
    script, kinds = repack(60)
    assert script["peak_cached_subxids"] == 60 and "subxid_overflow" not in kinds
    assert "subxid_overflow" in repack(70)[1]


def test_an_error_before_rollback_to_is_warned_of(xactsim):
    result = run(xactsim, "retry-after-error", "clients.app.count=1", "warmup=0s", "duration=1ms")
    assert any("retry.sql:6" in warning and "\\try" in warning for warning in result["warnings"])


@pytest.mark.parametrize("script", ["vacuum.sql", "index.sql"])
def test_maintenance_reads_multixacts(xactsim, script):
    server = primary(run(xactsim, "vacuum-multixacts/counts.json", f"clients.scan.script={script}"))
    counts = (accesses(server, "multixact_offset"), accesses(server, "multixact_member"))
    assert counts == pytest.approx((4502, 4505), rel=0.1)


def test_a_standby_withholds_hint_bits(xactsim):
    standby = run(xactsim, "standby-hint-bits")["servers"]["standby"]
    assert accesses(standby, "transaction") == pytest.approx(17522, rel=0.25)


def test_replay_cancels_what_holds_it_up_after_the_delay(xactsim):
    assert slowest_ms(run(xactsim, "standby-lock-conflict"), "web") < 1000
    assert run(xactsim, "standby-snapshot-conflict")["measured_s"] < 3


def test_an_update_logs_only_what_changed(xactsim):
    assert primary(bench(xactsim, "wal-size", "-t", 2000, "--set", "postgres.settings.full_page_writes=off"))["wal"][
        "bytes"] == pytest.approx(337_000, rel=0.2)
