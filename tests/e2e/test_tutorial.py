"""docs/tutorial.md and collect.sql, on a real server beside an overflowed holder."""

import json
import re
import subprocess
from pathlib import Path

from scratch_server import ScratchServer


def shell(xactsim, server, commands, user="postgres"):
    environment = {**server.environment, "PGUSER": user, "PGDATABASE": "postgres"}
    environment["PATH"] = f"{Path(xactsim.program).parent}:{environment['PATH']}"
    done = subprocess.run(["bash", "-ec", commands], env=environment, cwd=xactsim.folder, capture_output=True,
                          text=True)
    assert done.returncode == 0, commands + done.stderr
    return done.stdout


def test_the_tutorials_commands_lead_from_a_slow_server_to_its_fix(xactsim, root):
    page = (root / "docs" / "tutorial.md").read_text()
    collect, *steps = re.findall(r"```sh\n(.*?)```", page, re.S)
    export, run = re.search(r"```console\n(.*)\n(\S+)\n```", page, re.S).groups()
    with ScratchServer() as server:
        server.sql("CREATE ROLE monitor LOGIN IN ROLE pg_monitor")
        shell(xactsim, server, export)
        server.start(xactsim.folder / run)
        server.wait_for(lambda: server.sql("SELECT count(*) FROM pg_stat_activity WHERE query ~ '^SELECT abal'") == "8")
        shell(xactsim, server, collect, "monitor")
    _, report, cliff, advice, fixed = [shell(xactsim, server, step) for step in steps]

    assert "observed beside simulated" in report and "65th subxid" in report
    assert "cliff at holder_subxids = 65" in cliff
    assert re.search(r"helps .* commit holder every 60", advice)
    assert re.search(r"doesn't help .* version 17", advice)
    assert "65th subxid" not in fixed


def test_released_subxids_of_an_idle_holder_are_found_with_no_other_load(xactsim):
    with ScratchServer() as server:
        server.sql("CREATE TABLE t (v int)")
        holder = xactsim.write("holder.sql", "BEGIN;" + "SAVEPOINT s; INSERT INTO t VALUES (1); RELEASE s;\n" * 70 +
                               "\n\\sleep 600 s\n")
        server.start("pgbench", "-n", "-t1", "-f", holder)
        server.wait_for(lambda: server.sql("SELECT max(age(backend_xid)) FROM pg_stat_activity") == "71")
        shell(xactsim, server, "xactsim collect | psql -X -v seconds=0.2 > stats.txt")

        assert server.sql("SELECT max(age(backend_xid)) FROM pg_stat_activity") == "71"
    xactsim("import", "--stats", "stats.txt")
    result = xactsim.json("run", "imported")

    assert result["scenario"]["parameters"]["holder_subxids"] == 70
    assert "subxid_overflow" in [finding["kind"] for finding in result["findings"]]


def test_counters_of_a_busy_server_come_back_from_the_simulation(xactsim):
    def counters(time_s):
        return {"xactsim": "counters", "time_s": time_s, "xids": 1000 + 900 * time_s, "multixacts": 50 * time_s,
                "transactions": 3000 * time_s, "statements": None,
                "slru": {"Subtrans": {"blks_hit": 600 * time_s, "blks_read": 0}}}

    records = [{"xactsim": "server", "version": 15, "standby": False, "sees_all_sessions": True, "settings": {}},
               counters(0), {"xactsim": "sessions", "states": {"idle": 39, "CPU": 1}}, counters(10)]
    xactsim("import", "--stats", xactsim.write("stats.txt", "\r\n".join(map(json.dumps, records)).encode("utf-16")))
    rows = {row["measure"]: row for row in xactsim.json("run", "imported", "--set", "duration=5s")["observed"]}

    for measure in ["transactions", "xids", "multixacts", "subtransaction SLRU hits"]:
        row = rows[f"{measure} per second"]
        assert abs(row["simulated"] / row["observed"] - 1) < 0.2, row


def test_output_that_was_cut_short_is_refused(xactsim):
    stats = xactsim.write("stats.txt", '{"xactsim": "server"}\n')

    assert "collect" in xactsim("import", "--stats", stats, status=2).stderr
