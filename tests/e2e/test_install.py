"""The installed program and libraries, away from the source tree."""

import subprocess
from pathlib import Path


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def test_another_project_finds_the_installed_libraries_and_adds_a_strategy(xactsim, root):
    first, moved, build = (xactsim.folder / name for name in ("first", "moved", "build"))
    call("cmake", "--install", Path(xactsim.program).parent, "--prefix", first)
    first.rename(moved)
    assert not any(str(root) in file.read_text() for file in moved.rglob("*.cmake"))
    call("cmake", "-S", root / "tests/consumer", "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={moved}")
    call("cmake", "--build", build)
    call("ctest", "--test-dir", build, "--no-tests=error", "--output-on-failure")


def test_the_debian_package_holds_a_program_that_runs_and_plots_a_built_in(xactsim):
    call("cpack", "--config", Path(xactsim.program).parent / "CPackConfig.cmake", "-B", xactsim.folder)
    [package] = xactsim.folder.glob("xactsim_*.deb")
    depends = call("dpkg-deb", "--field", package, "Depends")
    assert "python3-matplotlib" in depends and "libfmt9" in depends
    call("dpkg-deb", "--extract", package, xactsim.folder / "root")
    usr = xactsim.folder / "root/usr"
    assert (usr / "share/man/man1/xactsim.1").read_text() == xactsim("manual").stdout
    assert (usr / "share/bash-completion/completions/xactsim").exists()

    xactsim.program = usr / "bin/xactsim"
    xactsim("sweep", "subxid-overflow", "--vary", "nsubx=0,80", "--set", "duration=2ms", "--out", "out")
    xactsim("plot", "out")
    assert (xactsim.folder / "out/plot.png").read_bytes().startswith(b"\x89PNG")
