"""The scenarios of the published runs that have no built-in. Their schemas are too repetitive to keep as files."""

import json
from pathlib import Path
from typing import Any

Files = dict[str, str]
SYSBENCH_ROWS = 10_000_000
SYSBENCH_TABLES = range(1, 9)


def scenario(clients: dict[str, Any], settings: dict[str, Any], **keys: Any) -> Files:
    settings = {"max_connections": 10_000, "shared_buffers": "8GB", **settings}
    postgres = {"settings": settings, **keys.pop("postgres", {})}
    return {"scenario.json": json.dumps({"format": 1, "postgres": postgres, "clients": {"clients": clients}, **keys},
                                        indent=2)}


def scripted(schema: str, script: str, state: dict[str, Any] | None = None, **settings: Any) -> Files:
    return scenario({"script": "script.sql"}, settings, schema={"file": "schema.sql", **(state or {})}) | {
        "schema.sql": schema, "script.sql": script}


def indexes(count: int) -> Files:
    columns = [f"c{number}" for number in range(100)]
    return scripted(
        f"CREATE TABLE wide (id serial PRIMARY KEY, {', '.join(f'{column} int' for column in columns)});\n"
        f"INSERT INTO wide SELECT g{', g' * len(columns)} FROM generate_series(1, 100000) AS g;\n"
        + "".join(f"CREATE INDEX i{number} ON wide ({columns[number % 100]});\n" for number in range(count)),
        "\\set id random(1, 1000000)\nSELECT * FROM wide WHERE id = :id;\n", max_locks_per_transaction=256)


def partitions(count: int) -> Files:
    return scripted(
        "CREATE TABLE parted (a int) PARTITION BY RANGE (a);\n"
        + "".join(f"CREATE TABLE p{n} PARTITION OF parted FOR VALUES FROM ({n}) TO ({n + 1});\n" for n in range(count)),
        "SELECT count(*) FROM parted;\n", max_locks_per_transaction=256)


def sysbench(statement: str, key: str = f"random(1, {SYSBENCH_ROWS})", more_draws: str = "") -> Files:
    schema = "".join(
        f"CREATE TABLE sbtest{n} (id serial PRIMARY KEY, k int, c char(120), pad char(60));\n"
        f"INSERT INTO sbtest{n} (k, c, pad) SELECT g, repeat('c', 120), repeat('p', 60) "
        f"FROM generate_series(1, {SYSBENCH_ROWS}) AS g;\nCREATE INDEX ON sbtest{n} (k);\n" for n in SYSBENCH_TABLES)
    branches = "".join(f"\\{'if' if n == 1 else 'elif'} :n = {n}\n{statement.format(table=f'sbtest{n}')};\n"
                       for n in SYSBENCH_TABLES)
    draws = f"\\set n random(1, {len(SYSBENCH_TABLES)})\n\\set id {key}\n\\set v random(1, 1000000000)\n"
    # The earlier tests of a run leave a table of 270,300 full pages with about 298,000.
    return scripted(schema, f"{draws}{more_draws}{branches}\\endif\n", {"aged_free_percent": 8},
                    synchronous_commit="off", shared_buffers="96GB", max_wal_size="96GB", checkpoint_timeout="1800s",
                    data_checksums="on", wal_buffers="16MB", autovacuum_max_workers=8, autovacuum_naptime="10s",
                    autovacuum_vacuum_scale_factor=0.05, autovacuum_vacuum_cost_delay="1ms",
                    autovacuum_vacuum_cost_limit=4000)


def ycsb() -> Files:
    fields = [f"field{number}" for number in range(1, 11)]
    value = "repeat('x', 100)"
    return scripted(
        f"CREATE TABLE usertable (ycsb_key int PRIMARY KEY, {', '.join(f'{field} text' for field in fields)});\n"
        f"INSERT INTO usertable SELECT g{f', {value}' * len(fields)} FROM generate_series(1, 10000000) AS g;\n",
        "\\set key random_zipfian(1, 10000000, 1.001)\n\\set v random(1, 1000000000)\nBEGIN;\n\\if :v % 2 = 0\n"
        "SELECT * FROM usertable WHERE ycsb_key = :key;\n\\else\n"
        f"UPDATE usertable SET {', '.join(f'{field} = {value}' for field in fields)} WHERE ycsb_key = :key;\n"
        "\\endif\nCOMMIT;\n", synchronous_commit="off", shared_buffers="62GB", wal_buffers="64MB", max_wal_size="8GB")


REWRITE = "UPDATE {table} SET c = :v WHERE id = :id"
# sysbench's exponent is 0.8, which random_zipfian refuses, so this inverts the distribution itself.
ZIPFIAN = f"int(pow(pow(0.5, 0.2) + random(1, 999999) / 1e6 * (pow({SYSBENCH_ROWS}, 0.2) - pow(0.5, 0.2)), 5) + 0.5)"
SOKOLOV_SETTINGS = {"shared_buffers": "32GB", "full_page_writes": "off", "wal_buffers": "16MB", "commit_delay": 2,
                    "max_wal_size": "16GB"}
FENG_SETTINGS = {"autovacuum": "off", "commit_delay": 20, "full_page_writes": "off", "max_wal_size": "64GB"}
HOT_KEYS = range(1, 101)

FILES: dict[str, Files] = {
    "select-only": scenario({"builtin": "select-only"}, {}),
    "writers-of-2017": scenario({"builtin": "tpcb-like"}, SOKOLOV_SETTINGS, postgres={"version": "13.0"},
                                strategy={"clog_group_update": False}, warmup="100ms", duration="150ms"),
    "feng-writers-sync": scenario({"builtin": "tpcb-like"}, FENG_SETTINGS | {
        "shared_buffers": "32GB", "commit_siblings": 10, "track_commit_timestamp": "on"},
        postgres={"version": 14}, schema={"pgbench_scale": 1000}),
    "feng-writers-async": scenario({"builtin": "tpcb-like", "protocol": "prepared"}, FENG_SETTINGS | {
        "shared_buffers": "128GB", "fsync": "off", "synchronous_commit": "off", "wal_level": "minimal",
        "wal_writer_delay": "20ms"}, postgres={"version": 14}, schema={"pgbench_scale": 4000, "aged_free_percent": 5}),
    "vondra-writers": scenario({"builtin": "simple-update"}, {
        "shared_buffers": "2GB", "max_wal_size": "128GB", "data_checksums": "off"}, postgres={"version": 18},
        schema={"pgbench_scale": 100}),
    "ycsb-update": ycsb(),
    **{f"{count}-indexes": indexes(count) for count in (0, 10, 100, 1000)},
    **{f"{count}-partitions": partitions(count) for count in (100, 1000)},
    "sysbench-point-query": sysbench("SELECT c FROM {table} WHERE id = :id"),
    "sysbench-hot-points": sysbench(f"SELECT c FROM {{table}} WHERE id IN ({', '.join(f':k{n}' for n in HOT_KEYS)})",
                                    more_draws="".join(f"\\set k{n} {n}\n" for n in HOT_KEYS)),
    "sysbench-update-nonindex": sysbench(REWRITE),
    "sysbench-update-index": sysbench("UPDATE {table} SET k = k + 1 WHERE id = :id"),
    "sysbench-update-zipf": sysbench(REWRITE, ZIPFIAN),
    "sysbench-update-one": sysbench(REWRITE, "1"),
    "sysbench-insert": sysbench("INSERT INTO {table} (k, c, pad) VALUES (:id, 'c', 'p')"),
}


def write_scenarios(folder: Path) -> dict[str, str]:
    """Gives the path of each scenario by its name."""
    for name, files in FILES.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for file, text in files.items():
            (folder / name / file).write_text(text)
    return {name: str(folder / name / "scenario.json") for name in FILES}
