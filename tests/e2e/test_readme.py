"""The README's commands, as they are printed, and the whole default check of each design."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

# What each of the commands must print, and those that take seconds.
SIGNS = {"run": "harm: slowed", "cliff": "cliff at nsubx = 65", "advise": "helps", "verify": "The counts agree.",
         "check": "no violation", "isolation": "<waiting ...>"}
SLOW = ("advise", "sweep", "plot", "verify", "check")


@pytest.mark.parametrize("left_out", [SLOW, pytest.param((), marks=pytest.mark.long)], ids=["quick", "all"])
def test_the_commands_run_as_printed(xactsim, root, left_out):
    _, commands = re.findall(r"```sh\n(.*?)```", (root / "README.md").read_text(), re.S)
    lines = [line for line in commands.replace(" && ", "\n").splitlines()
             if not line.startswith(tuple(f"xactsim {command} " for command in left_out))]
    shutil.copytree(root / "examples", xactsim.folder / "examples")
    (xactsim.folder / "build").symlink_to(Path(xactsim.program).parent)

    done = subprocess.run(["bash", "-exc", "\n".join(lines)], cwd=xactsim.folder, env=os.environ,
                          capture_output=True, text=True)

    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    assert [sign for command, sign in SIGNS.items() if command not in left_out and sign not in done.stdout] == []
    if "plot" not in left_out:
        assert (xactsim.folder / "zipf" / "plot.png").stat().st_size > 10_000


@pytest.mark.long
@pytest.mark.parametrize("design", ["always-set", "minimized", "hash-based"])  # The README checks csn.
def test_the_default_check_passes(xactsim, design):
    assert xactsim.json("check", "savepoint-writers", "--set", f"strategy.subtrans={design}")["passed"]
