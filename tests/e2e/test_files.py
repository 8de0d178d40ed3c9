"""No command replaces its input, someone else's file, or a whole result with a partial one."""

import json
import os
import shutil
import subprocess

import pytest
from test_long_runs import LONG, interrupt_at

THEIRS = "someone else's\n"
SWEEP = ("sweep", "s.json", "--vary", "seed=1,2")
# It would not end in time, so a refusal must come first.
ENDLESS = ("--set", "duration=400h", "--no-sampling")


@pytest.fixture(autouse=True)
def inputs(xactsim, root):
    xactsim.write("q.sql", "SELECT 1;\n")
    xactsim.write("postgresql.conf", "include 'more.conf'\n")
    xactsim.write("more.conf", "shared_buffers = 1GB\n")
    xactsim.write("s.json", {"clients": {"a": {"script": "q.sql"}}, "postgres": {"conf": "postgresql.conf"},
                             "duration": "1ms"})
    shutil.copy(root / "tests" / "data" / "secrets" / "simple.log", xactsim.folder)
    xactsim("run", "s.json", "--out", "run")
    xactsim(*SWEEP, "--out", "points")
    shutil.copy(xactsim.folder / "run" / "result.json", xactsim.folder / "app.json")


def contents(xactsim):
    return {path: path.read_bytes() for path in xactsim.folder.rglob("*") if path.is_file()}


def assert_refused(xactsim, file, *command):
    before = contents(xactsim)
    error = xactsim(*command, status=2, timeout=20).stderr
    assert file in error and "--force" in error
    assert contents(xactsim) == before


@pytest.mark.parametrize("file, command, lengthens", [
    ("out/result.json", ("run", "s.json", "--out", "out"), True),
    ("run/result.partial.json", ("run", "s.json", "--out", "run"), True),
    ("out/result.json", ("bench", "-S", "--out", "out"), False),
    ("out/results.csv", (*SWEEP, "--out", "out"), True),
    ("out/sweep.json", (*SWEEP, "--out", "out"), True),
    ("points/results.csv", (*SWEEP, "--out", "points"), True),
    ("out/results.csv", ("merge", "points", "--out", "out"), False),
    ("points/plot.png", ("plot", "points"), False),
    ("app.html", ("report", "app.json"), False),
    ("out/scenario.json", ("init", "out"), False),
    ("out/scenario.schema.json", ("init", "out"), False),
    ("exported/run.sh", ("export", "s.json"), False),
    ("imported/schema.sql", ("import", "simple.log"), False),
    ("imported/select_users.sql", ("import", "simple.log"), False),
])
def test_someone_elses_file_is_replaced_only_by_force(xactsim, file, command, lengthens):
    path = xactsim.write(file, THEIRS)
    assert_refused(xactsim, file, *command, *(ENDLESS if lengthens else ()))

    xactsim(*command, "--force")
    assert (path.read_bytes() == THEIRS.encode()) == ("partial" in file)


def test_calibrate_and_a_log_leave_what_is_there(xactsim):
    xactsim.write("machine.json", THEIRS)
    assert_refused(xactsim, "machine.json", "calibrate")
    done = subprocess.run(["bash", "-c", 'echo theirs > pgbench_log.$$; exec "$0" bench -S -l', xactsim.program],
                          cwd=xactsim.folder, capture_output=True, text=True)
    assert done.returncode == 2 and "--force" in done.stderr
    assert [path.read_text() for path in xactsim.folder.glob("pgbench_log.*")] == ["theirs\n"]


@pytest.mark.parametrize("file", ["s.json", "./q.sql", "more.conf", "link", "hard"])
def test_a_trace_does_not_replace_an_input(xactsim, file):
    (xactsim.folder / "link").symlink_to("s.json")
    os.link(xactsim.folder / "q.sql", xactsim.folder / "hard")
    assert_refused(xactsim, file, "run", "s.json", "--trace", file, *ENDLESS)


def test_no_other_output_replaces_an_input(xactsim):
    assert_refused(xactsim, "run/result.json", "run", "run", "--out", "run", *ENDLESS)
    shutil.copy(xactsim.folder / "app.json", xactsim.folder / "odd.html")
    assert_refused(xactsim, "odd.html", "report", "odd.html", "--out", "odd.html")
    xactsim.write("schema.sql", "CREATE TABLE users (id int, name text, pin int);\n")
    assert_refused(xactsim, "schema.sql", "import", "simple.log", "--schema", "schema.sql", "--out", ".")
    assert "name another file" in xactsim("run", "s.json", "--out", "o", "--trace", "o/result.json", status=2).stderr


def test_xactsim_replaces_its_own_files_and_those_that_are_named(xactsim):
    xactsim.write("named.json", THEIRS)
    for _ in range(2):
        xactsim("run", "s.json", "--out", "run", "--trace", "named.json")
        xactsim(*SWEEP, "--out", "points")
        xactsim("merge", "points", "--out", "all")
        xactsim("plot", "points")
        xactsim("report", "app.json")
        xactsim("import", "simple.log")
        xactsim("export", "s.json")
        xactsim("init", "new")
        for name in ("scenario.json", "batch.sql", "web.sql"):
            (xactsim.folder / "new" / name).unlink()
    assert "traceEvents" in (xactsim.folder / "named.json").read_text()


def test_an_interrupted_run_leaves_a_whole_result_and_trace(xactsim):
    xactsim.write("long.json", LONG)
    xactsim.write("trace.json", THEIRS)
    before = contents(xactsim)

    interrupt_at(xactsim, lambda shown: " left" in shown, "run", "long.json", "--out", "run", "--trace", "trace.json")

    after = contents(xactsim)
    assert json.loads(after.pop(xactsim.folder / "run" / "result.partial.json"))["partial"]
    assert after == before


def test_a_table_with_missing_points_does_not_replace_a_whole_one(xactsim):
    whole = (xactsim.folder / "points" / "results.csv").read_text()
    (xactsim.folder / "points" / "points" / "000001.json").unlink()

    xactsim("merge", "points", "--out", "points", status=1)

    assert (xactsim.folder / "points" / "results.csv").read_text() == whole
