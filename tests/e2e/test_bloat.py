"""What pruning leaves of each way of writing, against a real server."""

import pytest
from scratch_server import ScratchServer

SCHEMA = """CREATE TABLE item (id int PRIMARY KEY, amount int, tag int);
CREATE INDEX ON item (tag);
INSERT INTO item SELECT g, 0, g FROM generate_series(1, 2000) g;
"""
UPDATE = "UPDATE item SET amount = amount + 1 WHERE id = :k;"
WRITES = {
    "update": UPDATE,
    "upsert": "INSERT INTO item VALUES (:k, 0, 0) ON CONFLICT (id) DO UPDATE SET amount = item.amount + 1;",
    "indexed": "UPDATE item SET tag = tag + 1 WHERE id = :k;",
    "replace": "DELETE FROM item WHERE id = :k;\nINSERT INTO item VALUES (:k, 0, 0);",
    "rollback": f"BEGIN;\n{UPDATE}\nROLLBACK;",
    "half undone": f"BEGIN;\n{UPDATE}\nSAVEPOINT s;\n{UPDATE}\nROLLBACK TO s;\nCOMMIT;",
    "locked first": f"BEGIN;\nSELECT 1 FROM item WHERE id = :k FOR UPDATE;\n{UPDATE}\nCOMMIT;",
}
PASSES = 6_000


@pytest.fixture(scope="module")
def server():
    with ScratchServer() as running:
        yield running


@pytest.mark.parametrize("name", WRITES)
def test_a_table_bloats_as_on_a_real_server(xactsim, server, name):
    xactsim.write("schema.sql", SCHEMA)
    xactsim.write("write.sql", f"\\set n :n + 1\n\\set k :n * 7919 % 2000 + 1\n{WRITES[name]}\n")
    flags = ("-n", "-t", PASSES, "-D", "n=0", "-f", xactsim.folder / "write.sql")
    server.sql(f"DROP TABLE IF EXISTS item; {SCHEMA}")
    server.sql("VACUUM ANALYZE item")
    server.run("pgbench", *flags)
    server.wait_for(lambda: int(server.sql("SELECT n_tup_upd + n_tup_del FROM pg_stat_user_tables")) >= PASSES)
    hot, dead, size = map(int, server.sql(
        "SELECT n_tup_hot_upd, n_dead_tup, pg_relation_size(relid) FROM pg_stat_user_tables").split("|"))

    result = xactsim.json("bench", *flags, "--schema", "schema.sql", "--set", "postgres.version=15")
    table = result["tables"]["item"]
    assert (result["servers"]["primary"]["heap"]["hot_updates"], table["size_bytes"]) == (hot, size)
    assert table["dead_versions"] == pytest.approx(dead, rel=0.02)
