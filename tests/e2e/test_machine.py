"""What a user sees of the machine model."""

import pytest
from inline_scenario import fill, run

INSERTERS = {"machine": {"profile": "xeon-2s"}, "postgres": {"version": 17}, "schema": {"file": "schema.sql"},
             "clients": {"c": {"script": "insert.sql", "count": 256, "protocol": "prepared"}},
             "warmup": "25ms", "duration": "50ms"}
READER = {"clients": {"c": {"builtin": "select-only"}}, "warmup": "1ms", "duration": "20ms"}


def tps(results):
    return [result["groups"]["c"]["tps"] for result in results]


@pytest.mark.parametrize("axis", ["clients.c.count=96,128,192,256", "machine.costs.cross_socket_factor=1.5,2,2.5,3"])
def test_inserters_on_two_sockets_fall_off_no_edge(xactsim, axis):
    xactsim.write("schema.sql", "CREATE TABLE t (id bigserial PRIMARY KEY, v int);")
    xactsim.write("insert.sql", "INSERT INTO t (v) VALUES (1);")
    curve = tps(xactsim.jsonl("sweep", xactsim.write("s.json", INSERTERS), "--vary", axis))
    assert all(later > 0.7 * earlier for earlier, later in zip(curve, curve[1:])), curve


@pytest.mark.parametrize("cores, switches", [(8, 4), (1, 2)])
def test_a_statement_switches_twice_on_one_core_and_four_times_on_two(xactsim, cores, switches):
    result = xactsim.json("run", xactsim.write("s.json", READER | {"machine": {"cores": cores, "threads_per_core": 1}}))
    assert result["servers"]["primary"]["context_switches"] / result["groups"]["c"]["transactions"] == pytest.approx(
        switches, rel=0.02)


@pytest.mark.parametrize("machine", [{"costs": {"scan_miss_ns": 430}}, {"profile": "old.json"}])
def test_a_retired_cost_loads_with_a_warning_and_changes_nothing(xactsim, machine):
    xactsim.write("old.json", {"format": 1, "costs": {"scan_miss_ns": {"value": 430, "unit": "ns"}}})
    old, new = (xactsim.json("run", xactsim.write("s.json", READER | keys)) for keys in ({"machine": machine}, {}))
    [warning] = old["warnings"]
    assert "scan_miss_ns is retired" in warning and "cache_line_transfer_ns" in warning
    assert old["groups"] == new["groups"]


def test_a_profile_s_entry_still_answers_to_its_name_of_0_1_0(xactsim):
    scenario = xactsim.write("s.json", READER)
    share = xactsim.json("run", scenario)["servers"]["primary"]["profile"]["planning"]
    xactsim("run", scenario, "--fail-if", f"servers.primary.profile.standard_planner>{share * 0.99}", status=1)
    xactsim("run", scenario, "--fail-if", f"servers.primary.profile.standard_planner>{share * 1.01}")


def test_fewer_fast_path_slots_and_partitions_crowd_the_lock_table(xactsim):
    def run(*settings):
        return xactsim.json("run", "lock-manager", "--set=warmup=5ms", "--set=duration=10ms",
                            *(f"--set=strategy.{setting}" for setting in settings))

    usual, slots, partitions = run(), run("fast_path_slots=1024"), run("lock_partitions=2")
    assert slots["servers"]["primary"]["relation_locks"]["missed_fast_path"] == 0
    assert slots["groups"]["clients"]["tps"] > 2 * usual["groups"]["clients"]["tps"]
    assert partitions["groups"]["clients"]["tps"] < usual["groups"]["clients"]["tps"] / 2


def test_a_long_computation_gets_its_turns_on_a_core_that_short_statements_keep_busy(xactsim):
    xactsim.write("long.sql", "SELECT /* xactsim: cpu=20ms */ 1;")
    result = xactsim.json("run", xactsim.write("s.json", {
        "machine": {"cores": 1, "threads_per_core": 1}, "duration": "1s",
        "clients": {"c": {"builtin": "select-only", "count": 3}, "long": {"script": "long.sql"}}}))

    assert result["groups"]["long"]["tps"] * 0.02 == pytest.approx(1 / 4, abs=0.1)


def test_only_releases_that_search_a_wait_list_collapse_under_a_crowd(xactsim):
    xactsim.write("xid.sql", "SELECT txid_current();")
    scenario = xactsim.write("s.json", {
        "machine": {"cores": 10}, "postgres": {"settings": {"max_connections": 2000}}, "warmup": "100ms",
        "duration": "50ms", "clients": {"c": {"script": "xid.sql", "protocol": "prepared"}}})
    old_few, old_many, new_few, new_many = (
        xactsim.json("run", scenario, f"--set=postgres.version={version}", f"--set=clients.c.count={count}")
        ["groups"]["c"]["tps"] for version in ("15.5", "15.6") for count in (64, 1024))

    assert old_few == pytest.approx(new_few, rel=0.1)
    assert old_many < 0.6 * new_many and new_many > 0.6 * new_few


# What each takes beside the first, with one client of PostgreSQL 15 that shares a core with its backend.
@pytest.mark.parametrize("statement, real_share", [
    ("SELECT v FROM big WHERE id = :id / :id", 0.87),
    ("SELECT v FROM big WHERE id = :any", 1.27),
    ("SELECT * FROM wide WHERE id = 1", 1.70),
    ("SELECT note FROM noted WHERE id <= 100", 2.30)])
def test_one_client_pays_for_cold_pages_columns_and_bytes(xactsim, statement, real_share):
    columns = [f"c{number}" for number in range(100)]
    xactsim.write("schema.sql", f"""
        CREATE TABLE big (id int PRIMARY KEY, v int, filler char(84));
        INSERT INTO big SELECT g, 0, '' FROM generate_series(1, 10000000) g;
        CREATE TABLE small (id int PRIMARY KEY, v int, filler char(84));
        INSERT INTO small SELECT g, 0, '' FROM generate_series(1, 100000) g;
        CREATE TABLE wide (id int PRIMARY KEY, {" int, ".join(columns)} int);
        INSERT INTO wide SELECT g{", g" * len(columns)} FROM generate_series(1, 4000) g;
        CREATE TABLE noted (id int PRIMARY KEY, note text);
        INSERT INTO noted SELECT g, repeat('c', 120) FROM generate_series(1, 100000) g;""")

    def rate(text):
        xactsim.write("q.sql", f"\\set id random(1, 100000)\n\\set any random(1, 9000000)\n{text};\n")
        return tps([xactsim.json("run", xactsim.write("s.json", READER | {
            "machine": {"cores": 1, "threads_per_core": 1}, "postgres": {"settings": {"shared_buffers": "4GB"}},
            "schema": {"file": "schema.sql"}, "clients": {"c": {"script": "q.sql", "protocol": "prepared"}}}))])[0]

    assert rate("SELECT v FROM small WHERE id = :id") / rate(statement) == pytest.approx(real_share, rel=0.2)


# How much longer a read took there behind an old snapshot, after so many updates of so many rows.
@pytest.mark.parametrize("rows, updates, real_share", [(10000, 100000, 1.17), (1000, 60000, 2.04), (100, 30000, 3.75)])
def test_one_client_pays_for_dead_versions_on_cold_pages(xactsim, rows, updates, real_share):
    def rate(count):
        draw = {"protocol": "prepared", "sql": f"\\set id random(1, {rows})\n"}
        groups = {
            "old": {"sql": "BEGIN ISOLATION LEVEL REPEATABLE READ;\nSELECT 1;\n\\sleep 1000 s", "transactions": 1},
            "w": draw | {"sql": draw["sql"] + "UPDATE t SET n = n + 1 WHERE id = :id;", "transactions": count,
                         "after": "old"},
            "r": draw | {"sql": draw["sql"] + "SELECT n FROM t WHERE id = :id;", "after": "w"}}
        schema = "CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL, pad char(80));\n" + fill(10000)
        return run(xactsim, schema, groups, settings={"synchronous_commit": "off", "autovacuum": "off"},
                   machine={"cores": 1, "threads_per_core": 1}, warmup="1s", duration="200ms")["groups"]["r"]["tps"]

    assert rate(1) / rate(updates) == pytest.approx(real_share, rel=0.2)


def test_each_commit_takes_both_locks_of_commit_timestamps(xactsim):
    def locks(setting):
        result = xactsim.json("bench", "-N", "-c", 4, "-t", 50, "--set",
                              f"postgres.settings.track_commit_timestamp={setting}")
        return {name: lock["exclusive"] for name, lock in result["servers"]["primary"]["lwlocks"].items()
                if name.startswith("CommitTs") and lock["exclusive"] > 0}

    assert locks("off") == {}
    assert locks("on") == {"CommitTs": 200, "CommitTsSLRU": pytest.approx(200, abs=1)}


def one_core_us(xactsim, schema, script, count=1, protocol="prepared"):
    """The time of a transaction."""
    xactsim.write("schema.sql", schema)
    xactsim.write("a.sql", script)
    return 1e6 / xactsim.json("run", xactsim.write("s.json", {
        "machine": {"cores": 1, "threads_per_core": 1}, "schema": {"file": "schema.sql"},
        "postgres": {"version": 15, "settings": {"synchronous_commit": "off"}}, "warmup": "200ms", "duration": "300ms",
        "clients": {"c": {"script": "a.sql", "protocol": protocol, "count": count}}}))["groups"]["c"]["tps"]


INSERT = "INSERT INTO t (v) SELECT g FROM generate_series(1, {}) g;"
KEYED = "CREATE TABLE t (id serial PRIMARY KEY, v int);"


# The times of 1, 10 and 100 rows on PostgreSQL 15.
@pytest.mark.parametrize("schema, real_us", [("CREATE TABLE t (v int);", (18.5, 21.1, 45.3)),
                                             (KEYED, (19.9, 28.5, 114.3))])
def test_further_rows_of_an_insert_add_what_they_do_on_a_real_server(xactsim, schema, real_us):
    times = [one_core_us(xactsim, schema, INSERT.format(rows)) for rows in (1, 10, 100)]
    assert [time / times[0] for time in times] == pytest.approx([time / real_us[0] for time in real_us], rel=0.3)


# The times of 1 and 25 rows on PostgreSQL 15.
@pytest.mark.parametrize("key, real_us", [(":r % 50", (27.5, 59.8)), (":r % 5000", (30.0, 93.1)),
                                          ("(:r::bigint * (g + 7919) * 104729) % 1000000007", (30.4, 85.7))])
def test_further_rows_find_their_indexes_warm(xactsim, key, real_us):
    one, many = (one_core_us(xactsim, "CREATE TABLE t (k bigint, v int); CREATE INDEX ON t (k);",
                             "\\set r random(1, 1000000)\n"
                             f"INSERT INTO t SELECT {key}, g FROM generate_series(1, {rows}) g;")
                 for rows in (1, 25))
    assert many / one == pytest.approx(real_us[1] / real_us[0], rel=0.25)


def test_further_indexes_cost_as_much_as_the_first(xactsim):
    """With none and with nine, PostgreSQL 15 took 24.8 and 43.4 us."""
    none, nine = (one_core_us(xactsim, "CREATE TABLE t (k int);" + "CREATE INDEX ON t (k);" * indexes,
                              "\\set r random(1, 1000000)\nINSERT INTO t VALUES (:r);") for indexes in (0, 9))
    assert nine / none == pytest.approx(43.4 / 24.8, rel=0.1)


def test_further_rows_do_not_make_a_crowd_of_backends_colder(xactsim):
    """Among 16, a real server took 5 us longer for ten rows, and 4.5 for a SELECT of one."""
    one, ten = (one_core_us(xactsim, KEYED, script, 64) - one_core_us(xactsim, KEYED, script, 2)
                for script in (INSERT.format(1), INSERT.format(10)))
    assert 0 < ten < 1.5 * one


def test_begin_and_commit_do_not_keep_a_crowd_warm(xactsim):
    """Among 16, a real server took 9 us longer for a SELECT, and 25 for two in a transaction."""
    def colder_us(script):
        few, many = (one_core_us(xactsim, KEYED, script, count, "simple") for count in (2, 5))
        return many - few

    select = "SELECT v FROM t WHERE id = 1;\n"
    assert colder_us(f"BEGIN;\n{select}COMMIT;") >= 0.9 * colder_us(select) > 1


def joined(tables, parent):
    joins = "".join(f" JOIN t t{n} ON t{n}.id = {parent(n)}" for n in range(1, tables))
    return f"\\set r random(1, 5000)\nSELECT t{tables - 1}.f1 FROM t t0{joins} WHERE t0.id = :r;"


# The times on PostgreSQL 15, where one table took 24.5 us.
@pytest.mark.parametrize("script, real_us", [
    (joined(2, lambda n: "t0.id"), 40), (joined(2, lambda n: "t0.f1"), 56),
    (joined(6, lambda n: f"t{n - 1}.f1"), 371), (joined(10, lambda n: f"t{n - 1}.f1"), 855),
    (joined(4, lambda n: f"t0.f{n}"), 170),
    ("\\set r random(1, 5000)\nSELECT f1 FROM t WHERE id = :r AND EXISTS (SELECT FROM t u WHERE u.id = t.f1);", 55)])
def test_planning_joins_takes_what_it_does_on_a_real_server(xactsim, script, real_us):
    schema = ("CREATE TABLE t (id int PRIMARY KEY, f1 int, f2 int, f3 int); INSERT INTO t SELECT g, g * 7 % 5000 + 1, "
              "g * 11 % 5000 + 1, g * 13 % 5000 + 1 FROM generate_series(1, 5000) g;")
    one, many = (one_core_us(xactsim, schema, each, protocol="simple") for each in (joined(1, None), script))
    assert many / one == pytest.approx(real_us / 24.5, rel=0.25)
