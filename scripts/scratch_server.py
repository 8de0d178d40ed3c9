"""A throw-away PostgreSQL on a private socket, standing in for a user's own server."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

BINDIR = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent


class ScratchServer:
    def __init__(self, bindir: Path = BINDIR, **settings: object) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="xactsim-test-", dir="/tmp"))
        self.settings = {"listen_addresses": "", "unix_socket_directories": self.folder, "fsync": "off",
                         "autovacuum": "off", **settings}
        self.environment = {**{name: value for name, value in os.environ.items() if not name.startswith("PG")},
                            "PGHOST": str(self.folder), "PGUSER": "postgres", "LC_ALL": "C",
                            "PATH": f"{bindir}:{os.environ['PATH']}"}
        self.owner: dict[str, Any] = {"user": "nobody"} if os.geteuid() == 0 else {}
        self.clients: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> "ScratchServer":
        if self.owner:
            shutil.chown(self.folder, "nobody")
        self.run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "--no-sync", **self.owner)
        options = [f"--{name}={value}" for name, value in self.settings.items()]
        self.postmaster = self.start("postgres", "-D", "data", *options, **self.owner)
        self.wait_for(lambda: self.run("pg_isready", check=False).returncode == 0)
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def stop(self, keeping: int = 0) -> None:
        """Ends what `start` began, latest first, but for the first `keeping` processes."""
        while len(self.clients) > keeping:
            process = self.clients.pop()
            process.send_signal(2)
            process.wait()

    def start(self, *command: str | Path, **options: Any) -> "subprocess.Popen[bytes]":
        self.clients.append(subprocess.Popen(command, env=self.environment, cwd=self.folder, stdout=subprocess.DEVNULL,
                                             stderr=subprocess.DEVNULL, **options))
        return self.clients[-1]

    def run(self, *command: object, check: bool = True, **options: Any) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run(list(map(str, command)), env=self.environment, cwd=self.folder, capture_output=True,
                              text=True, timeout=300, **options)
        assert not check or done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
        return done

    def sql(self, text: str) -> str:
        return self.run("psql", "-XAtq", "-c", text).stdout.strip()

    @staticmethod
    def wait_for(condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)
