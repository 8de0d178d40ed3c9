"""Fixtures for tests that run the built program as a user does."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "scripts"))


def long_if(is_long, *values):
    """One case of a parametrized test, marked `long` or not. tests/CMakeLists.txt looks for this name."""
    return pytest.param(*values, marks=[pytest.mark.long] if is_long else [])


def short_of(reason):
    """Marks the check of a right bound that the program misses. Once it is met the test fails, until the mark goes."""
    return pytest.mark.xfail(strict=True, raises=AssertionError, reason=reason)


class Xactsim:
    """Runs $XACTSIM in a scratch folder."""

    def __init__(self, folder):
        self.program = str(Path(os.environ.get("XACTSIM", ROOT / "build" / "xactsim")).resolve())
        self.folder = folder

    def __call__(self, *arguments, status=0, timeout=300, **options):
        """Returns the finished process, after checking its exit status unless `status` is None."""
        options.setdefault("cwd", self.folder)
        done = subprocess.run([self.program, *map(str, arguments)], capture_output=True, text=True,
                              timeout=timeout, **options)
        assert status is None or done.returncode == status, done.stdout[-2000:] + done.stderr[-2000:]
        return done

    def json(self, *arguments, **options):
        """The output of a command under --format json."""
        return json.loads(self(*arguments, "--format", "json", **options).stdout)

    def jsonl(self, *arguments, **options):
        """The lines of a command under --format jsonl."""
        return [json.loads(line) for line in self(*arguments, "--format", "jsonl", **options).stdout.splitlines()]

    def write(self, name, content):
        """Writes text, bytes or, as JSON, anything else into the scratch folder, and returns the path."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, (str, bytes)):
            content = json.dumps(content, indent=2)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


@pytest.fixture
def xactsim(tmp_path):
    return Xactsim(tmp_path)


@pytest.fixture(scope="session")
def root():
    """The top of the source tree."""
    return ROOT
