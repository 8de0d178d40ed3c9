"""The fixes that change SQL, the schema or WAL: `advise` finds each, and a real server runs what `edits` makes."""

import shlex
from pathlib import Path
from typing import Any

import pytest
from conftest import ROOT, Xactsim, long_if
from inline_scenario import scenario

DATA = ROOT / "tests" / "data"
ITEMS = """CREATE TABLE item (id int PRIMARY KEY, n int NOT NULL);
INSERT INTO item SELECT g, 0 FROM generate_series(1, 200) g;
CREATE TABLE note (id bigserial PRIMARY KEY, item int, kind int);
"""
COUNTED = ITEMS + """CREATE TABLE total (name text PRIMARY KEY, n bigint NOT NULL);
CREATE FUNCTION count_note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO total VALUES ('notes', 1) ON CONFLICT (name) DO UPDATE SET n = total.n + 1;
  RETURN NEW;
END $$;
CREATE TRIGGER counted AFTER INSERT ON note FOR EACH ROW EXECUTE FUNCTION count_note();
"""
QUEUE = """CREATE TABLE job (id int PRIMARY KEY, done bool NOT NULL);
CREATE INDEX ON job (id) WHERE NOT done;
INSERT INTO job SELECT g, false FROM generate_series(1, 50000) g;
CREATE FUNCTION take() RETURNS int LANGUAGE plpgsql AS 'DECLARE found_id int; BEGIN
  SELECT id INTO found_id FROM job WHERE NOT done ORDER BY id FOR UPDATE LIMIT 1;
  UPDATE job SET done = true WHERE id = found_id;
  RETURN found_id;
END';
"""
PARTITIONED = """CREATE TABLE event (id int, a int, b int) PARTITION BY RANGE (id);
CREATE INDEX by_a ON event (a);
CREATE INDEX by_b ON event (b);
""" + "".join(f"CREATE TABLE event_{n} PARTITION OF event FOR VALUES FROM ({n}) TO ({n + 1});\n" for n in range(6))

# By the kind of fix: the schema, and each group's script.
INCIDENTS = {
    "spread_hot_rows": (COUNTED, ["BEGIN;\nINSERT INTO note (item) VALUES (1);\n\\sleep 4 ms\nCOMMIT;"]),
    "skip_locked": (QUEUE, ["BEGIN;\nSELECT take();\n\\sleep 4 ms\nCOMMIT;"]),
    "lock_later": (ITEMS, ["\\set id random(1, 2)\nBEGIN;\nSELECT n FROM item WHERE id = :id FOR UPDATE \\gset old_\n"
                           "\\set next :old_n + 1\nINSERT INTO note (item) VALUES (:id);\n\\sleep 8 ms\n"
                           "UPDATE item SET n = :next WHERE id = :id;\nCOMMIT;"]),
    "drop_foreign_key": (ITEMS + "ALTER TABLE note ADD FOREIGN KEY (item) REFERENCES item;\n", [
        "INSERT INTO note (item) VALUES (1);\n\\sleep 2 ms",
        "\\if :client_id = 0\nBEGIN;\nSELECT n FROM item WHERE id = 1 FOR UPDATE;\n\\sleep 20 ms\nCOMMIT;\n\\else\n"
        "\\sleep 50 ms\n\\endif"]),
    "read_committed": (ITEMS, ["\\set id random(1, 8)\nBEGIN ISOLATION LEVEL REPEATABLE READ;\nSELECT 1;\n"
                               "\\sleep 4 ms\nUPDATE item SET n = n + 1 WHERE id = :id;\nCOMMIT;"]),
}


def incident(xactsim: Xactsim, kind: str) -> Path:
    schema, scripts = INCIDENTS[kind]
    groups = {f"group_{at}": {"sql": sql, "count": 8} for at, sql in enumerate(scripts)}
    return scenario(xactsim, schema, groups, duration="1s")


def fix_of(advice: dict[str, Any], kind: str) -> dict[str, Any]:
    return next(fix for fix in advice["fixes"] if fix["kind"] == kind)


def statements(result: dict[str, Any]) -> list[str]:
    [group] = result["groups"].values()
    return [statement["text"] for statement in group["scripts"][0]["statements"]]


@pytest.mark.parametrize("case, kind, by_hand", [
    long_if(True, "answers/stock-counter", "spread_hot_rows",
            ["clients.checkout.script=buy-sharded.sql", "schema.file=sharded.sql"]),
    long_if(True, "answers/queue-without-skip-locked", "skip_locked", ["clients.workers.script=take-skip.sql"]),
    long_if(True, "answers/many-indexes-writes", "drop_indexes", ["schema.file=few.sql"]),
    ("verdicts/wal-bound-queue", "async_commit", ["postgres.settings.synchronous_commit=off"]),
])
def test_the_reporters_fix_comes_first_and_gains_what_it_does_by_hand(xactsim: Xactsim, case: str, kind: str,
                                                                      by_hand: list[str]) -> None:
    [group] = xactsim.json("run", DATA / case, *[word for one in by_hand for word in ("--set", one)])["groups"].values()
    advice = xactsim.json("advise", DATA / case, "--seeds", 2)
    best = advice["fixes"][0]

    assert (best["kind"], best["verdict"]) == (kind, "helps") and best["gives_up"]
    # The reporter kept two indexes that these scripts never search.
    assert 0.85 < best["tps"] / group["tps"] < (1.5 if kind == "drop_indexes" else 1.15)
    assert all(fix["tps"] > 1.1 * best["tps"] for fix in advice["fixes"] if fix["kind"] == "together")
    if kind == "spread_hot_rows":
        assert "stock with id = 1" in best["fix"] and "WHERE id = 1" in advice["findings"][0]["message"]


@pytest.mark.parametrize("kind", INCIDENTS)
def test_a_fix_is_found_and_its_stored_result_repeats(xactsim: Xactsim, kind: str) -> None:
    fix = fix_of(xactsim.json("advise", incident(xactsim, kind), "--seeds", 3), kind)
    assert fix["verdict"] == "helps" and fix["gain_percent"] > 100

    result = xactsim.json(*shlex.split(fix["command"])[1:])
    assert not [warning for warning in result["warnings"] if ".sql:" in warning]
    assert xactsim.json("run", xactsim.write("stored/result.json", result))["groups"] == result["groups"]


@pytest.mark.long
@pytest.mark.parametrize("kind", INCIDENTS)
def test_a_fix_helps_on_a_real_server_too(xactsim: Xactsim, kind: str) -> None:
    path = incident(xactsim, kind)
    fixed = shlex.split(fix_of(xactsim.json("advise", path), kind)["command"])[2:]
    before, after = [xactsim.json("verify", "--throughput", "--rounds", 1, "--seconds", 1, *words)["points"][0]
                     for words in ([path], fixed)]

    assert after["real_tps"] > 1.3 * before["real_tps"]


@pytest.mark.long
def test_a_larger_wal_ends_forced_checkpoints(xactsim: Xactsim) -> None:
    fix = fix_of(xactsim.json("advise", DATA / "writes" / "forced-checkpoints", "--seeds", 2), "larger_wal")
    findings = xactsim.json(*shlex.split(fix["command"])[1:])["findings"]

    assert not fix["gives_up"] and "forced_checkpoints" not in [one["kind"] for one in findings]


def test_a_fix_gives_up_the_same_for_several_groups_as_for_one(xactsim: Xactsim) -> None:
    group = {"sql": "\\set id random(1, 2)\nUPDATE item SET n = n + 1 WHERE id = :id;", "count": 16}
    advice = xactsim.json("advise", scenario(xactsim, ITEMS, {"one": group, "two": group}, duration="200ms"),
                          "--seeds", 2)
    for kind in ("spread_hot_rows", "fewer_connections"):
        fixes = [fix for fix in advice["fixes"] if fix["kind"] == kind]
        assert any("one and two" in fix["fix"] for fix in fixes)
        assert len({fix["gives_up"] for fix in fixes}) == 1


@pytest.mark.long
def test_costly_fixes_that_promise_little_keep_one_seed(xactsim: Xactsim) -> None:
    settings = ("postgres.version=15", "load=20", "duration=20s", "variant=report_on_replica")
    best, *others = xactsim.json("advise", DATA / "verdicts" / "payout", *(f"--set={one}" for one in settings))["fixes"]

    assert (best["kind"], best["verdict"]) == ("drop_savepoints", "helps")
    seeds = [fix["seeds"] for fix in others]
    assert max(seeds) <= 3 and seeds.count(1) > len(seeds) / 2


def test_only_the_indexes_that_no_plan_searches_are_dropped_from_all_partitions(xactsim: Xactsim) -> None:
    sql = "\\set id random(0, 5)\nINSERT INTO event VALUES (:id, :id, 1);\nSELECT b FROM event WHERE a = -1;"
    path = scenario(xactsim, PARTITIONED, {"app": {"sql": sql}}, duration="50ms")
    command = fix_of(xactsim.json("advise", path, "--seeds", 2), "drop_indexes")["command"]
    before, after = [xactsim("run", *words).stdout for words in ([path], shlex.split(command)[2:])]

    assert "by_b" in command and "by_a" not in command and "_a_idx" not in command
    assert "leaves the fast path" in before and "leaves the fast path" not in after


@pytest.mark.parametrize("edit, sql, edited", [
    ({"skip_locked": True}, "SELECT id FROM item ORDER BY id LIMIT 1 FOR NO KEY UPDATE OF item",
     "SELECT id FROM item ORDER BY id LIMIT 1 FOR NO KEY UPDATE OF item SKIP LOCKED"),
    ({"skip_locked": True}, "DELETE FROM item WHERE id = (SELECT id FROM item ORDER BY id LIMIT 1)",
     "DELETE FROM item WHERE id = (SELECT id FROM item ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)"),
    ({"read_committed": True}, "SET default_transaction_isolation TO serializable",
     "SET default_transaction_isolation TO 'read committed'"),
    ({"spread_rows": "public.ITEM"}, "UPDATE item SET n = 3 WHERE n = 0 AND item.id = 7",
     "UPDATE item SET n = 3 WHERE n = 0 AND item.id = (7 + pg_backend_pid() % 16)"),
])
def test_an_edit_changes_only_its_part_of_a_statement(xactsim: Xactsim, edit: dict[str, object], sql: str,
                                                      edited: str) -> None:
    assert statements(xactsim.json("run", scenario(xactsim, ITEMS, {"app": {"sql": sql}}, edits=edit))) == [edited]


def test_what_needs_a_later_lock_moves_with_it(xactsim: Xactsim) -> None:
    result = xactsim.json("run", incident(xactsim, "lock_later"), "--set", "edits.lock_later=item")

    assert [text.split()[0] for text in statements(result)] == ["BEGIN", "INSERT", "SELECT", "UPDATE", "COMMIT"]


@pytest.mark.parametrize("edit, complaint", [
    ("skip_locked=true", "no query with a LIMIT"), ("read_committed=true", "no statement asks"),
    ("lock_later=item", "no transaction has work"), ("spread_rows=nothing", "no statement locks"),
    ("drop_indexes=item_pky", "item_pkey"), ("drop_foreign_keys=[1]", "drop_foreign_keys"), ("skip=true", "skip"),
])
def test_an_edit_that_finds_nothing_to_change_is_refused(xactsim: Xactsim, edit: str, complaint: str) -> None:
    path = scenario(xactsim, ITEMS, {"app": {"sql": "SELECT n FROM item WHERE id = 1 FOR UPDATE"}})

    assert complaint in xactsim("run", path, "--set", "edits." + edit, status=2).stderr
