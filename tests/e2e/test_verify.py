"""`xactsim verify`, `export` and `calibrate`, against Debian's PostgreSQL."""

import json
import os
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from scratch_server import ScratchServer

HOLDER = "BEGIN;\n\\repeat :depth\nSAVEPOINT s;\n\\endrepeat\nUPDATE t SET v = 1;\n{sleep}\nROLLBACK;\n"
SCHEMA = "CREATE TABLE t (id int PRIMARY KEY, v int);\nINSERT INTO t SELECT g, 0 FROM generate_series(1, 50) AS g;\n"


def holder_scenario(xactsim, name="scenario", sleep="\\sleep 3600 s", **reader):
    """20 reads of a row that a transaction has updated under 70 savepoints."""
    xactsim.write("schema.sql", SCHEMA)
    xactsim.write(f"{name}.sql", HOLDER.format(sleep=sleep))
    xactsim.write("xid.sql", "SELECT txid_current();")
    xactsim.write("read.sql", "SELECT v FROM t WHERE id = 7;")
    return xactsim.write(f"{name}.json", {"schema": {"file": "schema.sql"}, "parameters": {"depth": 70}, "clients": {
        "it's $(held)": {"script": f"{name}.sql", "transactions": 1},
        "later": {"script": "xid.sql", "transactions": 1, "after": "it's $(held)"},
        "reader": {"script": "read.sql", "transactions": 20, "after": "later", **reader}}})


def verified(xactsim, *arguments, **options):
    done = xactsim("verify", "--format", "json", *arguments, **options)
    return [json.loads(line)["counts"] for line in done.stdout.splitlines()]


def exactly(count):
    return {"real": count, "simulated": count, "tolerance": 0, "match": True}


def test_reads_beside_an_overflowed_holder_cost_the_same_on_both_sides(xactsim):
    elsewhere = {**os.environ, "PGHOST": str(xactsim.folder), "PGSERVICE": "none", "PGPORT": "1"}
    scenarios = [holder_scenario(xactsim), holder_scenario(xactsim, "server_sleep", "SELECT pg_sleep(600);")]

    # One version is checked, and each of its checks walks 70 subxids and the top xid.
    for counts in verified(xactsim, *scenarios, env=elsewhere):
        assert counts["subtransaction SLRU accesses"] == exactly(20 * 71)


def test_a_writer_that_meets_its_aborted_subxids_makes_the_real_lookups(xactsim):
    undone = "SAVEPOINT s;\nUPDATE t SET v = 2 WHERE id = 99;\nROLLBACK TO s;\nRELEASE s;\n"
    xactsim.write("own.sql", f"BEGIN;\nINSERT INTO t VALUES (99, 0);\n{undone}SELECT v FROM t WHERE id = 99;\nCOMMIT;")
    xactsim.write("new.sql", "INSERT INTO t VALUES (99, 0);")
    xactsim.write("multi.sql", f"BEGIN;\nSELECT v FROM t WHERE id = 99 FOR UPDATE;\n{undone}COMMIT;")
    own = holder_scenario(xactsim, "own_row", script="own.sql", transactions=1)
    multi = holder_scenario(xactsim, "multixact", script="multi.sql", transactions=2)
    xactsim.write(multi.name, multi.read_text().replace("xid.sql", "new.sql"))
    own_counts, multi_counts = verified(xactsim, own, multi)

    # Only the subxid's parent is set: a deleter of our own row that is not ours has aborted, with no need to ask.
    assert own_counts["subtransaction SLRU accesses"] == exactly(1)
    assert multi_counts["subtransaction SLRU accesses"]["tolerance"] == 0


def test_a_design_that_the_real_server_lacks_is_a_mismatch(xactsim):
    done = xactsim("verify", holder_scenario(xactsim), "--set", "strategy.max_cached_subxids=128", status=1)

    assert "MISMATCH" in done.stdout and "in the simulation only" in done.stderr


def test_a_standby_is_started_when_the_scenario_has_one(xactsim):
    [counts] = verified(xactsim, holder_scenario(xactsim, server="standby"), "--set", "depth=64")

    assert counts["standby subtransaction SLRU accesses"] == exactly(20 * 2)


def test_a_dump_with_row_counts_and_autosave_gives_the_same_xids(xactsim):
    xactsim.write("schema.sql", """\\connect production
        CREATE TABLE public.shops (id bigint NOT NULL, name text NOT NULL, opened date NOT NULL);
        ALTER TABLE public.shops OWNER TO someone;
        CREATE TABLE public.orders (id bigserial PRIMARY KEY, shop_id bigint NOT NULL);
        ALTER TABLE ONLY public.shops ADD PRIMARY KEY (id);
        ALTER TABLE ONLY public.orders ADD FOREIGN KEY (shop_id) REFERENCES public.shops (id);""")
    xactsim.write("order.sql", "\\set shop random(1, 10)\nBEGIN;\nINSERT INTO orders (shop_id) VALUES (:shop);\n"
                               "UPDATE orders SET shop_id = shop_id WHERE id = 500;\nCOMMIT;\n")
    [counts] = verified(xactsim, xactsim.write("scenario.json", {
        "schema": {"file": "schema.sql", "rows": {"orders": 500, "shops": 10}},
        "clients": {"app": {"script": "order.sql", "transactions": 10, "autosave": "always"}}}))

    assert (counts["top-level xids"], counts["subxids"]) == (exactly(10), exactly(20))


def test_a_count_that_depends_on_chance_gets_a_tolerance(xactsim):
    [counts] = verified(xactsim, xactsim.write("scenario.json", {
        "clients": {"mix": {"builtin": ["select-only@1", "simple-update@1"], "count": 2}}, "duration": "50ms"}))

    assert counts["transactions of mix"]["tolerance"] == 0
    assert counts["top-level xids"]["tolerance"] > 0


def test_an_interrupted_run_leaves_no_server_and_no_files(xactsim):
    xactsim.write("nap.sql", "SELECT pg_sleep(600);")
    scenario = xactsim.write("scenario.json", {"clients": {"nap": {"script": "nap.sql", "transactions": 1}}})
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        os.chmod(scratch, 0o755)
        process = subprocess.Popen([xactsim.program, "verify", scenario], env={**os.environ, "TMPDIR": scratch})
        ScratchServer.wait_for(lambda: list(Path(scratch).glob("*/g1_nap.log")))
        postmaster = next(Path(scratch).glob("*/primary/postmaster.pid")).read_text().split()[0]
        process.send_signal(signal.SIGTERM)

        assert process.wait(timeout=30) == -signal.SIGTERM
        assert os.listdir(scratch) == [] and not Path("/proc", postmaster).exists()


def test_a_folder_without_postgres_is_refused(xactsim):
    assert "--bindir" in xactsim("verify", holder_scenario(xactsim), "--bindir", xactsim.folder, status=2).stderr


def test_an_export_runs_in_a_database_of_its_own_with_the_real_tools(xactsim):
    xactsim("export", holder_scenario(xactsim), "--set", 'parameters.note="; touch hacked #$(touch hacked)"')
    exported = xactsim.folder / "exported"
    with ScratchServer() as server:
        report = server.run(exported / "run.sh").stdout

        assert "actually processed: 20/20" in report
        assert server.sql("SELECT count(*) FROM pg_database") == "3"
        assert int(server.sql("SELECT blks_hit FROM pg_stat_slru WHERE name ILIKE 'subtrans%'")) >= 20 * 71
    assert not (exported / "hacked").exists()


def calibrated_points(xactsim, rounds):
    """Calibrates, and compares the throughput of 1 and 4 readers."""
    xactsim("calibrate", "--rounds", rounds, "--force")
    xactsim.write("scenario.json", {"machine": {"profile": "machine.json"}, "duration": "50ms",
                                    "clients": {"readers": {"builtin": "select-only"}}})
    return xactsim.json("verify", "--throughput", "scenario.json", "--vary", "clients.readers.count=1,4",
                        "--rounds", rounds, "--seconds", 1)["points"]


def worst_factor(points):
    return max(max(ratio, 1 / ratio) for ratio in (point["simulated_tps"] / point["real_tps"] for point in points))


def test_a_calibrated_profile_drives_a_throughput_comparison(xactsim):
    first, second = points = calibrated_points(xactsim, 1)
    profile = json.loads((xactsim.folder / "machine.json").read_text())
    alone = xactsim.jsonl("sweep", "scenario.json", "--vary", "clients.readers.count=1,4")

    assert {profile["costs"][name]["basis"] for name in ("atomic_ns", "plan_ns", "cold_slowdown")} == {"measured"}
    inner, share, outer = (profile["costs"][name] for name in (
        "inner_cache_backends", "inner_cache_share", "cached_backends_per_core"))
    assert {inner["basis"], share["basis"], outer["basis"]} == {"measured"}
    assert inner["value"] <= outer["value"] * profile["cores"] * 1.001
    for point, result in zip(points, alone, strict=True):
        tps = result["groups"]["readers"]["tps"]
        assert point["simulated_tps"] == pytest.approx(tps)
        assert point["error"] == pytest.approx(tps / point["real_tps"] - 1)
    assert second["shape_error"] == pytest.approx((1 + second["error"]) / (1 + first["error"]) - 1)
    # Other tests share the cores, which can halve either side.
    assert worst_factor(points) < 4, points


@pytest.mark.long
def test_a_calibrated_profile_predicts_a_real_servers_readers_on_an_idle_machine(xactsim):
    """Noise may spoil one attempt, but a wrong cost spoils them all."""
    tried = []
    while not tried or worst_factor(tried[-1]) > 1.5:
        assert len(tried) < 3, tried
        tried.append(calibrated_points(xactsim, 2))


def test_a_few_multixacts_are_not_within_the_tolerance_of_none(xactsim):
    # The model runs no DO block in a schema, so only the real server has the foreign key.
    xactsim.write("schema.sql", "CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);\n"
                  "CREATE TABLE c (p int); DO $$ BEGIN ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p; END $$;")
    xactsim.write("w.sql", "BEGIN;\nINSERT /* xactsim: approximate */ INTO c VALUES (1);\n\\sleep 300 ms\nCOMMIT;\n")
    clients = {"w": {"script": "w.sql", "count": 6, "transactions": 1}}
    scenario = xactsim.write("s.json", {"schema": {"file": "schema.sql"}, "clients": clients})
    counts = xactsim.json("verify", scenario, status=1)["counts"]
    assert counts["multixacts"] == {"real": 5, "simulated": 0, "tolerance": 0, "match": False}
    assert not counts["multixact_member SLRU accesses"]["match"]


@pytest.mark.long
def test_a_count_is_held_to_a_quarter_or_by_chance_or_is_not_judged(xactsim):
    [counts] = verified(xactsim, "savepoint-writers", "--set", "steps=70", "--set", "duration=200ms")

    assert counts["subxids"]["tolerance"] == 0 and counts["multixacts"]["tolerance"] > 0
    assert counts["subtransaction SLRU accesses"]["tolerance"] is None
    # Those of storage, which come last, also get a few pages.
    for count in list(counts.values())[:list(counts).index("WAL bytes")]:
        assert count["tolerance"] is None or count["simulated"] < 400 or 4 * count["tolerance"] <= count["simulated"]
