"""A throw-away PostgreSQL on a private socket, standing in for a user's own server."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

BINDIR = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent


class ScratchServer:
    def __init__(self, **settings):
        self.folder = Path(tempfile.mkdtemp(prefix="xactsim-test-", dir="/tmp"))
        self.settings = {"listen_addresses": "", "unix_socket_directories": self.folder, "fsync": "off",
                         "autovacuum": "off", **settings}
        self.environment = {**{name: value for name, value in os.environ.items() if not name.startswith("PG")},
                            "PGHOST": str(self.folder), "PGUSER": "postgres", "LC_ALL": "C",
                            "PATH": f"{BINDIR}:{os.environ['PATH']}"}
        self.clients = []

    def __enter__(self):
        owner = {"user": "nobody"} if os.geteuid() == 0 else {}
        if owner:
            shutil.chown(self.folder, "nobody")
        self.run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "--no-sync", **owner)
        options = [f"--{name}={value}" for name, value in self.settings.items()]
        self.postmaster = self.start("postgres", "-D", "data", *options, **owner)
        self.wait_for(lambda: self.run("pg_isready", check=False).returncode == 0)
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def stop(self):
        for process in reversed(self.clients):
            process.send_signal(2)
            process.wait()

    def start(self, *command, **options):
        self.clients.append(subprocess.Popen(command, env=self.environment, cwd=self.folder, stdout=subprocess.DEVNULL,
                                             stderr=subprocess.DEVNULL, **options))
        return self.clients[-1]

    def run(self, *command, check=True, **options):
        done = subprocess.run(list(map(str, command)), env=self.environment, cwd=self.folder, capture_output=True,
                              text=True, timeout=120, **options)
        assert not check or done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
        return done

    def sql(self, text):
        return self.run("psql", "-XAtq", "-c", text).stdout.strip()

    @staticmethod
    def wait_for(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)
