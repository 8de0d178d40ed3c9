"""Seeded random loads that are long and busy enough to be sampled, with the things that windows are apt to miss."""

import random
from typing import Any

Keys = dict[str, Any]

SCHEMA = """CREATE TABLE account (id int PRIMARY KEY, balance int, tag int, note text) WITH (fillfactor = {fill});
INSERT INTO account SELECT g, 0, g, 'x' FROM generate_series(1, {rows}) g;
{index}
CREATE TABLE wallet (id int PRIMARY KEY, balance int);
INSERT INTO wallet SELECT g, 0 FROM generate_series(1, 2000) g;
CREATE TABLE event (id bigserial PRIMARY KEY, account int);
CREATE TABLE job (id bigserial PRIMARY KEY, owner int);
"""
KEY = "\\set a random(1, :rows)\n"
CHANGE = "UPDATE account SET balance = balance + 1 WHERE id = :a;\n"
PAY = "UPDATE wallet SET balance = balance + 1 WHERE id = :{};\n"
SCRIPTS = {
    "point.sql": KEY + "SELECT balance FROM account WHERE id = :a;\n",
    "range.sql": "\\set a random(1, 200)\nSELECT sum(balance) FROM wallet WHERE id BETWEEN :a AND :a + 9;\n",
    "change.sql": KEY + CHANGE,
    "retag.sql": KEY + "\\set t random(1, :rows)\nUPDATE account SET tag = :t WHERE id = :a;\n",
    "record.sql": KEY + "BEGIN;\n" + CHANGE + "INSERT INTO event (account) VALUES (:a);\nCOMMIT;\n",
    "nested.sql": KEY + "BEGIN;\nSAVEPOINT s;\n" + CHANGE + "RELEASE s;\nCOMMIT;\n",
    "undo.sql": (KEY + "\\set dice random(1, 10)\nBEGIN;\n" + CHANGE +
                 "\\if :dice = 1\nROLLBACK;\n\\else\nCOMMIT;\n\\endif\n"),
    "rare_loop.sql": "\\set dice random(1, :rarity)\n\\set n CASE WHEN :dice = 1 THEN 70 ELSE 1 END\nBEGIN;\n"
                     "\\set w random(1, 1900)\n\\repeat :n\n\\set w :w + 1\nSAVEPOINT s;\n" + PAY.format("w")
                     + "RELEASE s;\n\\endrepeat\nCOMMIT;\n",
    "rare_if.sql": "\\set dice random(1, :rarity)\n\\set w random(1, 2000)\n\\if :dice = 1\n"
                   "INSERT INTO wallet VALUES (:w, 0);\n\\else\nSELECT balance FROM wallet WHERE id = :w;\n\\endif\n",
    "transfer.sql": "\\set a random(1, :wallets)\n\\set b random(1, :wallets)\nBEGIN;\n" + PAY.format("a")
                    + PAY.format("b") + "COMMIT;\n",
    "repeatable.sql": "\\set w random(1, :wallets)\nBEGIN ISOLATION LEVEL REPEATABLE READ;\n"
                      "SELECT balance FROM wallet WHERE id = :w;\n" + PAY.format("w") + "COMMIT;\n",
    "put.sql": "INSERT INTO job (owner) VALUES (:client_id);\n",
    "purge.sql": "DELETE FROM job WHERE id < (SELECT max(id) FROM job) - 200;\n\\sleep :pause ms\n",
    "hold.sql": "BEGIN ISOLATION LEVEL REPEATABLE READ;\nSELECT 1;\n\\sleep 100000 s\nCOMMIT;\n",
}


def busy_load(draw: random.Random) -> Keys:
    protocol = draw.choice(["simple", "prepared"])
    readers = {"script": draw.choice([["point.sql"], ["point.sql@9", "range.sql@1"], ["point.sql@99", "range.sql@1"]]),
               "count": draw.randint(3, 6), "protocol": protocol}
    writers = {"script": draw.sample(["change.sql", "retag.sql", "record.sql", "nested.sql", "undo.sql"],
                                     draw.randint(1, 2)),
               "count": draw.randint(2, 5), "protocol": protocol}
    return draw.choice([{"readers": readers}, {"writers": writers}, {"writers": writers},
                        {"readers": readers | {"count": 2}, "writers": writers}])


def side_loads(draw: random.Random) -> dict[str, Keys]:
    def light(script: str) -> Keys:
        return {"script": script, "count": draw.randint(2, 6), "rate": draw.choice([50, 200, 600])}

    report: Keys = {"script": "hold.sql", "transactions": 1}
    spans: list[Keys] = [{}, {"stop": "6s"}, {"start": "4s"}]
    return {
        "rare branch": {"rare": light(draw.choice(["rare_loop.sql", "rare_if.sql"]))
                        | {"parameters": {"rarity": draw.choice([100, 1000, 5000])}}},
        "unordered locks": {"transfers": light("transfer.sql")
                            | {"parameters": {"wallets": draw.choice([8, 30, 300])}}},
        "repeatable read": {"repeatable": light("repeatable.sql")
                            | {"parameters": {"wallets": draw.choice([30, 300, 2000])},
                               "max_tries": draw.choice([1, 3])}},
        "purge": {"put": light("put.sql"),
                  "purge": {"script": "purge.sql", "parameters": {"pause": draw.choice([200, 1000, 3000])}}},
        "old snapshot": {"report": report | draw.choice(spans)},
    }


def mix(seed: int) -> tuple[Keys, dict[str, str]]:
    """A scenario that lacks only its duration, and its files."""
    draw = random.Random(seed)
    rows = draw.choice([2_000, 50_000, 500_000])
    schema = SCHEMA.format(rows=rows, fill=draw.choice([100, 100, 80]),
                           index=draw.choice(["", "CREATE INDEX ON account (tag);"]))
    clients = busy_load(draw)
    sides = side_loads(draw)
    chosen = draw.sample(list(sides), draw.randint(1, 3))
    for side in chosen:
        clients |= sides[side]
    settings = {"synchronous_commit": "off" if "writers" in clients else draw.choice(["on", "off"]),
                "autovacuum_naptime": draw.choice(["2s", "60s"]), "deadlock_timeout": draw.choice(["50ms", "1s"]),
                "shared_buffers": "2GB", "max_wal_size": "16GB"}
    scenario = {"title": ", ".join(chosen), "seed": seed, "machine": {"cores": draw.choice([2, 4, 16])},
                "postgres": {"version": draw.choice([13, 15, 17]), "settings": settings},
                "schema": {"file": "schema.sql"}, "parameters": {"rows": rows}, "clients": clients}
    return scenario, SCRIPTS | {"schema.sql": schema}
