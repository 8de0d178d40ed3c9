"""The README's commands, as they are printed, and the whole default check of each design."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest


def test_the_commands_run_as_printed(xactsim, root):
    _, commands = re.findall(r"```sh\n(.*?)```", (root / "README.md").read_text(), re.S)
    shutil.copytree(root / "examples", xactsim.folder / "examples")
    (xactsim.folder / "build").symlink_to(Path(xactsim.program).parent)

    done = subprocess.run(["bash", "-exc", commands.replace(" && ", "\n")], cwd=xactsim.folder, env=os.environ,
                          capture_output=True, text=True)

    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    for sign in ("harm: slowed", "cliff at nsubx = 65", "helps", "The counts agree.", "no violation", "<waiting ...>"):
        assert sign in done.stdout
    assert (xactsim.folder / "zipf" / "plot.png").stat().st_size > 10_000


@pytest.mark.long
@pytest.mark.parametrize("design", ["always-set", "minimized", "hash-based"])  # The README checks csn.
def test_the_default_check_passes(xactsim, design):
    assert xactsim.json("check", "savepoint-writers", "--set", f"strategy.subtrans={design}")["passed"]
