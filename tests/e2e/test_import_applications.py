"""`xactsim import` on the logs of real applications, and docs/tutorial-log.md on one of them."""

import json
import math
import os
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from conftest import ROOT, Xactsim
from scratch_server import ScratchServer
from test_tutorial import shell

LIBRARY = [sys.executable, Path(__file__).with_name("django_library.py")]
PAGE = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "tutorial-log.md").read_text(), re.S)


def position(server):
    server.sql("CHECKPOINT")
    xid, multixact, wal = server.sql("SELECT split_part(next_xid, ':', 2), next_multixact_id, pg_current_wal_lsn() "
                                     "FROM pg_control_checkpoint()").split("|")
    return int(xid), int(multixact), wal


def sysbench(server, *words):
    return ["sysbench", "oltp_read_write", "--db-driver=pgsql", f"--pgsql-host={server.folder}", "--pgsql-db=postgres",
            "--pgsql-user=postgres", "--tables=4", "--table-size=10000", "--rand-type=uniform", *words]


def logged(name, folder):
    """Follows the tutorial up to the import, and returns what the real server counted."""
    xactsim = Xactsim(folder)
    start_logging, stop_logging, draft = PAGE[:3]
    with ScratchServer(logging_collector="on", log_filename="postgresql.log", wal_keep_size="1GB") as server:
        server.run(*(LIBRARY + ["create"] if name == "django" else sysbench(server, "prepare")))
        server.sql("ANALYZE")
        before = position(server)
        shell(xactsim, server, start_logging)
        server.run(*(LIBRARY + ["serve", 300, 0.015] if name == "django" else
                     sysbench(server, "--threads=4", "--rate=150", "--events=400", "--time=0", "run")))
        shell(xactsim, server, stop_logging)
        after = position(server)
        records = server.run("pg_waldump", "-p", "data", "-r", "Transaction", "-s", before[2], "-e", after[2]).stdout
        shutil.copy(server.folder / "data" / "log" / "postgresql.log", folder)
        xactsim.summary = shell(xactsim, server, draft)
    top = records.count("desc: COMMIT")
    return xactsim, {"top": top, "sub": after[0] - before[0] - top, "multixacts": after[1] - before[1]}


@pytest.fixture(scope="module")
def django(tmp_path_factory):
    return logged("django", tmp_path_factory.mktemp("django"))


@pytest.fixture(scope="module")
def oltp(tmp_path_factory):
    return logged("sysbench", tmp_path_factory.mktemp("sysbench"))


@pytest.mark.parametrize("load", [1, 20])
@pytest.mark.parametrize("application", ["django", "oltp"])
def test_a_draft_has_the_real_counts_and_no_new_errors(request, application, load):
    xactsim, real = request.getfixturevalue(application)
    scenario = json.loads((xactsim.folder / "imported" / "scenario.json").read_text())
    transactions = int(re.search(r"(\d+) transactions in", xactsim.summary)[1])
    seconds = (8000 if application == "django" else 1000) / scenario["observed"]["tps"] / load
    result = xactsim.json("run", "imported", "--set", f"load={load}", "--set", f"duration={seconds}", "--set",
                          "postgres.settings.max_connections=500")
    group = result["groups"]["application"]
    counts = result["servers"]["primary"]["xids"]

    assert "doubts" not in scenario, xactsim.summary
    assert not [warning for warning in result["warnings"] if "assumed" in warning or "taken as" in warning]
    assert group["failed"] == 0
    # MultiXacts come of transactions that overlap, so more load rightly makes more of them.
    for kind in ["top", "sub", "multixacts"][:3 if load == 1 else 2]:
        simulated = counts[kind] * transactions / group["transactions"]
        chance = 3 * math.sqrt(real[kind] + simulated) + 2 if kind == "multixacts" else 2
        assert abs(simulated - real[kind]) <= max(0.1 * real[kind], chance), (kind, simulated, real)


def test_the_django_draft_has_real_sizes_named_scripts_and_nothing_private(django):
    xactsim, _ = django
    files = {path.name: path.read_text() for path in (xactsim.folder / "imported").iterdir()}
    rows = json.loads(files["scenario.json"])["schema"]["rows"]

    assert (rows["library_member"], rows["library_book"], rows["library_branch"]) == (3000, 1500, 40)
    assert {"insert_library_loan.sql", "update_library_letter.sql", "insert_library_member_fails.sql"} <= set(files)
    assert not re.search("private|reader[0-9]|branch-|queued", "".join(files.values()))


def test_sysbench_is_one_script_whose_ranges_have_100_rows(oltp):
    xactsim, _ = oltp
    scenario = json.loads((xactsim.folder / "imported" / "scenario.json").read_text())

    assert scenario["clients"]["application"]["script"][0].startswith("update_sbtest.sql@40")
    assert len(re.findall(r"\\set \w+ :\w+ \+ 99\n", (xactsim.folder / "imported/update_sbtest.sql").read_text())) == 4


@pytest.mark.parametrize("application, seconds", [("django", 2), ("oltp", 0.5)])
def test_a_real_server_runs_the_draft(request, application, seconds):
    xactsim, _ = request.getfixturevalue(application)
    done = xactsim("verify", "imported", "--set", f"duration={seconds}")

    assert "The counts agree" in done.stdout
    assert "refused" not in done.stderr and "real clients" not in done.stderr


@pytest.mark.long
def test_the_tutorial_leads_from_the_log_to_what_breaks_and_its_fix(xactsim):
    shutil.copytree(ROOT / "examples" / "library-log", xactsim.folder, dirs_exist_ok=True)
    no_server = SimpleNamespace(environment=dict(os.environ))
    draft, larger, with_report, fixed, advice = [shell(xactsim, no_server, commands) for commands in PAGE[2:]]

    assert draft.startswith("stderr log: 699 transactions")
    assert "verdict: healthy" in larger and "verdict: healthy" in fixed
    assert "verdict: unhealthy" in with_report and "holds xmin back" in with_report
    assert "breaks at load" in advice and "declines steadily" in advice
    assert re.search(r"helps .* pause a quarter as long", advice) and re.search(r"helps .* spread each hot row", advice)
    assert re.search(r"doesn't help .* prepared statements", advice)
