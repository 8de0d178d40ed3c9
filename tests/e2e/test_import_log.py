"""`xactsim import` on logs that the real server wrote, and on the forms that logs come in."""

import json
import re

import pytest
from scratch_server import ScratchServer

TRANSFER = """\\set aid random_zipfian(1, 100000, 1.5)
BEGIN;
SAVEPOINT first;
UPDATE pgbench_accounts SET abalance = abalance + 1, filler = 'hunter2@example.com'
 WHERE aid = :aid /* card 4111111111111111 */;
RELEASE SAVEPOINT first;
SAVEPOINT second;
INSERT INTO pgbench_history (aid, delta) VALUES (:aid, 987654321);
RELEASE SAVEPOINT second;
COMMIT;
"""


@pytest.fixture(scope="module", params=["simple", "prepared"])
def logged_run(request):
    """The three logs of one pgbench run, and how many of its 800 transactions were transfers."""
    logging = {"simple": "-c log_statement=all", "prepared": "-c log_min_duration_statement=0"}[request.param]
    with ScratchServer(logging_collector="on", log_destination="stderr,csvlog,jsonlog", log_filename="server.log",
                       log_line_prefix="%l %x %m %u@%d %p ") as server:
        server.run("pgbench", "-iq")
        (server.folder / "transfer.sql").write_text(TRANSFER)
        server.environment["PGOPTIONS"] = logging
        server.run("pgbench", "-n", "-c4", "-t200", "-R1000", "-M", request.param, "-ftransfer.sql@1", "-bselect@3")
        del server.environment["PGOPTIONS"]
        transfers = int(server.sql("SELECT count(*) FROM pgbench_history"))
        server.stop()
        logs = {path.suffix: path.read_bytes() for path in (server.folder / "data" / "log").iterdir()}
        return logs, transfers, request.param


def imported(xactsim, log, *options):
    xactsim("import", xactsim.write("server.log", log), "--force", *options)
    return {path.name: path.read_text() for path in (xactsim.folder / "imported").iterdir()}


def stderr_log(*statements, prefix="2024-05-01 10:00:{second:06.3f} UTC [{session}] ", step=0.001):
    """Each statement is SQL, or a session and SQL."""
    pairs = [(7, entry) if isinstance(entry, str) else entry for entry in statements]
    return "".join(prefix.format(second=at * step, session=session) + f"LOG:  statement: {sql}\n"
                   for at, (session, sql) in enumerate(pairs))


@pytest.mark.parametrize("suffix", [".log", ".csv", ".json"])
def test_a_pgbench_run_comes_back_with_its_mix_rate_skew_and_xids(xactsim, logged_run, suffix):
    logs, transfers, protocol = logged_run
    files = imported(xactsim, logs[suffix])
    group = json.loads(files["scenario.json"])["clients"]["application"]

    assert group["script"][:2] == [f"shape_01.sql@{800 - transfers}", f"shape_02.sql@{transfers}"]
    assert (group["count"], group["protocol"]) == (4, protocol)
    assert 100 < group["rate"] < 1300
    assert "random(1, 100000)" in files["shape_01.sql"]
    assert files["shape_02.sql"].count("\\set") == 1
    assert 1.25 < float(re.search(r"random_zipfian\(1, \d+, ([\d.]+)\)", files["shape_02.sql"])[1]) < 2.1
    assert not re.search("hunter2|4111|98765", "".join(files.values()))

    result = xactsim.json("run", "imported/scenario.json")
    xids = result["servers"]["primary"]["xids"]
    assert xids["top"] / result["groups"]["application"]["transactions"] == pytest.approx(transfers / 800, abs=0.03)
    assert xids["sub"] == pytest.approx(2 * xids["top"], abs=8)


ORDER = [(session, sql.format(key=key)) for key in range(1, 21) for sql in [
    "BEGIN", 'SAVEPOINT "s1_x{key}"', "UPDATE shop.orders o SET note = 'caf\u00e9'\n\tWHERE o.id = {key}",
    "INSERT INTO audit (id, who) VALUES ({key}000, 'ann{key}')", 'RELEASE SAVEPOINT "s1_x{key}"', "COMMIT",
] for session in (101, 102)]


@pytest.mark.parametrize("resave", [
    lambda text: text.encode("utf-8-sig"),
    lambda text: text.encode("utf-16"),
    lambda text: text.encode("utf-16-be"),
    lambda text: text.replace("\n", "\r\n").encode(),
    lambda text: text.replace("\n", "\r").encode(),
    lambda text: text.rstrip("\n").encode(),
    lambda text: text.encode("latin-1"),
    lambda text: text.replace("LOG:  ", "LOG:  00000: ").encode(),
])
def test_a_log_saved_another_way_gives_the_same_files(xactsim, resave):
    assert imported(xactsim, resave(stderr_log(*ORDER))) == imported(xactsim, stderr_log(*ORDER))


@pytest.mark.parametrize("prefix", [
    "2024-05-01 10:00:{second:06.3f} UTC:10.0.0.1(5555):app@shop:[{session}]:",
    "2024-05-01 10:00:{second:06.3f} +02 [{session}-1] user=app1,db=shop ",
    "17145576{second:06.3f} 6632132a.{session} ",
    "[5] 0 2024-05-01 10:00:{second:06.3f} UTC {session} 3/17 ",
])
def test_the_session_and_the_time_are_found_in_any_prefix(xactsim, prefix):
    assert imported(xactsim, stderr_log(*ORDER, prefix=prefix)) == imported(xactsim, stderr_log(*ORDER))


def test_inferred_tables_take_every_logged_write(xactsim):
    imported(xactsim, stderr_log(*ORDER))
    result = xactsim.json("run", "imported", "--set", "duration=null", "--set", "clients.application.transactions=50")

    assert result["groups"]["application"]["transactions"] == 100
    assert [result["servers"]["primary"]["xids"][kind] for kind in ("top", "sub")] == [100, 100]


def test_each_write_of_a_drivers_transaction_takes_its_subxid(xactsim):
    writes = [
        ("UPDATE carts SET total = tax($1), meta = $2::jsonb WHERE uid = $3::uuid AND state = 'open'",
         "$1 = '12.55', $2 = '{\"secret\": 1}', $3 = '123e4567-e89b-12d3-a456-426614174000'"),
        ("INSERT INTO events VALUES (5512, 'secret', -3.5e-7, NULL)", ""),
        ("INSERT INTO hits (k, n) VALUES ($1, 1) ON CONFLICT (k) DO UPDATE SET n = hits.n + 1", "$1 = 'secret'"),
        ("UPDATE sessions SET seen = now() WHERE id = ANY($1)", "$1 = '{4,5}'"),
    ]
    log = "".join(f"[1] LOG:  execute <unnamed>: SAVEPOINT PGJDBC_AUTOSAVE\n[1] LOG:  execute <unnamed>: {sql}\n"
                  f"[1] DETAIL:  parameters: {values}\n" for sql, values in writes)
    files = imported(xactsim, f"[1] LOG:  execute S_1: BEGIN\n{log}[1] LOG:  execute S_2: COMMIT\n")
    result = xactsim.json("run", "imported", "--set", "duration=null", "--set", "clients.application.transactions=10")

    assert "secret" not in "".join(files.values())
    assert result["groups"]["application"]["transactions"] == 10
    assert result["servers"]["primary"]["xids"]["sub"] == 10 * len(writes)


def test_a_transaction_left_open_becomes_a_group_that_sleeps_as_long(xactsim):
    log = stderr_log((1, "BEGIN"), (1, "UPDATE t SET v = 1 WHERE id = 1"), *["SELECT v FROM t WHERE id = 2"] * 50,
                     step=0.1)
    files = imported(xactsim, log)

    assert json.loads(files["scenario.json"])["clients"]["long_1"]["script"] == "shape_02.sql"
    assert files["shape_02.sql"].endswith("\\sleep 5000 ms\nROLLBACK;\n")


def test_literals_inside_a_do_block_are_replaced_and_its_loop_is_kept(xactsim):
    files = imported(xactsim, stderr_log(
        "DO $x$ BEGIN FOR i IN 1..70 LOOP BEGIN UPDATE t SET note = E'sec\\'ret' WHERE id = 7; "
        "EXCEPTION WHEN OTHERS THEN RAISE NOTICE 'secret %', i; END; END LOOP; END $x$"))
    result = xactsim.json("run", "imported", "--set", "duration=null", "--set", "clients.application.transactions=1")

    assert "ret" not in files["shape_01.sql"]
    assert result["servers"]["primary"]["xids"]["sub"] == 70


@pytest.mark.parametrize("content, cause", [(b"", "log_statement"), (b"\x1f\x8b\x08", "zcat"),
                                            (b"LOG:  checkpoint starting\n", "log_statement")])
def test_a_file_with_no_statements_is_refused_with_the_fix(xactsim, content, cause):
    assert cause in xactsim("import", xactsim.write("server.log", content), status=2).stderr


def test_an_edited_import_is_not_overwritten(xactsim):
    imported(xactsim, stderr_log(*ORDER))
    edited = xactsim.write("imported/shape_01.sql", "SELECT 1;\n")

    assert "--force" in xactsim("import", "server.log", status=2).stderr
    assert edited.read_text() == "SELECT 1;\n"
