"""run, bench, and the commands that describe the program."""

import json
import subprocess

import jsonschema
import pytest

READ = "\\set aid random(1, 1000)\nSELECT abalance FROM pgbench_accounts WHERE aid = :aid;\n"
SMALL = {"clients": {"web": {"script": "read.sql", "count": 4}}, "duration": "10ms"}


@pytest.fixture
def small(xactsim):
    xactsim.write("study/read.sql", READ)
    return xactsim.write("study/s.json", SMALL)


def test_a_result_has_the_documented_shape(xactsim, small):
    result = xactsim.json("run", small)
    web, primary = result["groups"]["web"], result["servers"]["primary"]
    assert (result["format"], result["measured_s"], result["warnings"]) == (1, 0.01, [])
    assert web["tps"] == pytest.approx(web["transactions"] / 0.01) and web["transactions"] > 0
    assert list(primary["slru"]) == ["subtransaction", "transaction", "multixact_offset", "multixact_member", "csn"]
    assert sum(primary["profile"].values()) == pytest.approx(1)
    assert [step["time_s"] for step in result["timeline"]] == pytest.approx([n / 1000 for n in range(1, 11)])
    assert sum(step["groups"]["web"]["transactions"] for step in result["timeline"]) == web["transactions"]


def test_with_no_transaction_the_latencies_are_null(xactsim, small):
    assert xactsim.json("run", small, "--set", "duration=1us")["groups"]["web"]["latency_ms"]["p99"] is None


def test_the_text_reads_like_pgbench(xactsim, small):
    text = xactsim("run", small).stdout
    done = xactsim.json("run", small)["groups"]["web"]["transactions"]
    for line in (f"number of transactions actually processed: {done}", "latency average = ", "tps = ", "wait events"):
        assert line in text


def test_a_result_repeats_itself_once_its_files_are_gone(xactsim, small):
    xactsim.write("study/pg.conf", "shared_buffers = 1GB\nprimary_conninfo = 'password=hunter2'\n")
    xactsim.write("study/mine.json", {"cores": 2, "costs": {"atomic_ns": {"value": 9, "basis": "measured"}}})
    first = xactsim("run", small, "--set", "postgres.conf=pg.conf", "--set", "machine.profile=mine.json",
                    "--set", "standby={}", "--format", "json").stdout
    for file in small.parent.iterdir():
        file.unlink()
    assert xactsim("run", xactsim.write("saved.json", first), "--format", "json").stdout == first
    assert "hunter2" not in first


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_give_the_same_result(xactsim, small, encoding):
    clean = xactsim("run", small, "--format", "json").stdout
    for file in small.parent.iterdir():
        file.write_bytes(file.read_text().replace("\n", "\r\n").encode(encoding))
    assert xactsim("run", small, "--format", "json").stdout == clean


@pytest.mark.parametrize("text, message", [
    ('{"clients": {\n"a": {"script": "raed.sql"}}}', 'bad.json:2: clients.a.script: no such file'),
    ('{"clients": {"a": {"builtin": "se"}},\n"strategy": {"subtrans": "cns"}}', 'did you mean "csn"?'),
    ('{"clients":\n{"a": }}', "bad.json:2: invalid JSON"),
    ("", "bad.json:1: the file is empty"),
    ('{"clients": {"a": {"builtin": "se"}}}', "bad.json: the run would never end"),
    ("[]", "a scenario is an object"),
    ('{"clients": {"a": {"builtin": "se", "count": 1e9}}}', "must be at most 100000"),
    ('{"clients": {"a": {"script": "/dev/zero"}}}', "larger than the limit of 16 MiB"),
])
def test_bad_input_exits_with_2_and_says_where_and_why(xactsim, text, message):
    done = xactsim("run", xactsim.write("bad.json", text), status=2, timeout=20)
    assert message in done.stderr and done.stdout == ""


@pytest.mark.parametrize("words, message", [
    (["rnu"], 'did you mean "run"?'),
    (["run"], "SCENARIO is missing"),
    (["run", "x", "--fromat", "json"], 'did you mean "--format"?'),
    (["run", "x", "--format", "xml"], "Known: text, json"),
    (["run", "subxid-overflw"], 'did you mean "subxid-overflow"?'),
    (["run", "x", "--out", ""], "empty word"),
    (["bench", "-t", "1", "-T", "1"], "not both"),
])
def test_bad_usage_exits_with_2(xactsim, words, message):
    assert message in xactsim(*words, status=2).stderr


def test_seeds_give_the_mean_of_the_single_runs_for_any_number_of_jobs(xactsim, small):
    rate = ["run", small, "--set", "clients.web.rate=20000"]
    singles = [xactsim.json(*rate, "--set", f"seed={seed}")["groups"]["web"]["tps"] for seed in (1, 2, 3)]
    tps = xactsim.json(*rate, "--seeds", 3)["statistics"]["groups"]["web"]["tps"]
    assert tps["values"] == singles and tps["low"] < tps["mean"] == pytest.approx(sum(singles) / 3)

    tight = xactsim.json(*rate, "--precision", "3%", "--jobs", 3)
    tps = tight["statistics"]["groups"]["web"]["tps"]
    assert tight["statistics"]["seeds"] > 4 and tps["high"] <= 1.03 * tps["mean"]
    assert xactsim.json(*rate, "--precision", "3%", "--jobs", 1) == tight


def test_bench_is_the_scenario_that_its_flags_describe(xactsim):
    xactsim.write("read.sql", READ)
    bench = xactsim.json("bench", "-n", "-c4", "-j", 2, "--transactions=20", "-f", "read.sql@3", "-N", "-s", 2,
                         "-M", "prepared", "-D", "x=1")
    group = {"script": ["read.sql@3"], "builtin": ["simple-update"], "count": 4, "transactions": 20,
             "protocol": "prepared"}
    scenario = {"schema": {"pgbench_scale": 2}, "parameters": {"x": 1}, "clients": {"clients": group}}
    assert bench == xactsim.json("run", xactsim.write("s.json", scenario))
    assert bench["groups"]["clients"]["transactions"] == 80


def test_fail_if_sets_the_exit_status_and_still_prints_the_result(xactsim):
    short = ["subxid-overflow", "--set", "duration=2ms", "--fail-if", "overflow"]
    xactsim("run", *short, "--set", "nsubx=64")
    assert "tps = " in xactsim("run", *short, "--set", "nsubx=65", status=1).stdout
    errors = xactsim("sweep", *short, "--vary", "nsubx=64,65", status=1).stderr
    assert '{"nsubx":65}' in errors and '{"nsubx":64}' not in errors


def test_a_trace_covers_its_window_and_changes_no_count(xactsim, small):
    traced = xactsim.json("run", small, "--trace", "t.json", "--trace-from", "4ms", "--trace-for", "1ms")
    assert traced["groups"] == xactsim.json("run", small)["groups"]
    events = json.loads((xactsim.folder / "t.json").read_text())["traceEvents"]
    starts_us = [event["ts"] for event in events if event["ph"] == "X"]
    assert 3500 < min(starts_us) < 4100 and 4900 < max(starts_us) <= 5000


def test_init_writes_a_scenario_that_runs_and_overwrites_nothing(xactsim):
    xactsim("init", "mine")
    assert xactsim.json("run", "mine/scenario.json", "--set", "duration=5ms")["groups"]["web"]["tps"] > 0
    edited = xactsim.write("mine/web.sql", "-- mine")
    assert "already exists" in xactsim("init", "mine", status=2).stderr and edited.read_text() == "-- mine"


def test_the_json_schema_accepts_every_built_in_and_every_filled_scenario(xactsim, small):
    schema = json.loads(xactsim("schema").stdout)
    jsonschema.validate(xactsim.json("run", small, "--set", "standby={}")["scenario"], schema)
    for name in xactsim("list", "--names").stdout.split():
        xactsim("init", name, "--from", name)
        jsonschema.validate(json.loads((xactsim.folder / name / "scenario.json").read_text()), schema)


def closed_objects(schema, path=()):
    """Each object that refuses unknown keys, with a path to one like it."""
    if schema.get("additionalProperties") is False:
        yield path, list(schema["properties"])
    elif isinstance(schema.get("additionalProperties"), dict):
        yield from closed_objects(schema["additionalProperties"], (*path, "web"))
    for key, part in schema.get("properties", {}).items():
        yield from closed_objects(part, (*path, key))


def test_the_json_schema_and_the_loader_know_the_same_keys(xactsim, small):
    objects = list(closed_objects(json.loads(xactsim("schema").stdout)))
    assert len(objects) > 10
    for path, keys in objects:
        error = xactsim("run", small, "--set", ".".join((*path, "zzzzzz")) + "=1", status=2).stderr
        assert error.split("Known: ")[1].split(". To add")[0].strip().split(", ") == keys


def test_every_command_has_help_with_an_example_a_manual_section_and_documentation(xactsim, root):
    listing = xactsim("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    manual = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou"], input=xactsim("manual").stdout, text=True,
                            capture_output=True, check=True)
    assert manual.stderr == ""
    for name in (line.split()[0] for line in listing.splitlines()):
        assert f"xactsim {name}" in xactsim(name, "--help").stdout.split("Examples:")[1]
        assert f"xactsim {name}" in manual.stdout
        assert f"`{name}" in (root / "docs/commands.md").read_text()


def test_the_documentation_names_every_key_of_a_scenario(xactsim, root):
    page = (root / "docs/scenarios.md").read_text()
    for path, keys in closed_objects(json.loads(xactsim("schema").stdout)):
        if "costs" not in path and "strategy" not in path[:-1]:
            assert [key for key in keys if f"`{key}`" not in page] == []


@pytest.mark.parametrize("words, expected", [
    (["swe"], "sweep"), (["run", "--form"], "--format"), (["sweep", "--format", "c"], "csv"),
    (["run", "subxid-overflow-i"], "subxid-overflow-idle")])
def test_bash_completes_commands_options_choices_and_scenarios(xactsim, words, expected):
    script = ('source <("$0" completion); COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; '
              '_xactsim "$0" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"')
    assert subprocess.check_output(["bash", "-c", script, xactsim.program, *words], text=True).strip() == expected


@pytest.mark.parametrize("statement, operators, upper_nodes", [
    ("SELECT bid FROM pgbench_accounts WHERE aid = 1", 0, 0),
    ("SELECT bid + 1 FROM pgbench_accounts WHERE aid BETWEEN 1 AND 1", 2, 0),
    ("SELECT count(*), max(bid) FROM pgbench_accounts WHERE aid = 1 ORDER BY 1", 0, 3),
])
def test_planning_grows_with_a_statement_unless_it_is_prepared(xactsim, statement, operators, upper_nodes):
    xactsim.write("a.sql", statement)

    def latency_ms(protocol):
        costs = {"cpu_scale": 1, "plan_operator_ns": 10e6, "plan_upper_node_ns": 100e6}
        scenario = xactsim.write("s.json", {"machine": {"costs": costs}, "clients": {
            "a": {"script": "a.sql", "transactions": 1, "protocol": protocol}}})
        return xactsim.json("run", scenario)["groups"]["a"]["latency_ms"]["mean"]

    assert latency_ms("simple") == pytest.approx(10 * operators + 100 * upper_nodes, abs=1)
    assert latency_ms("prepared") < 1
