"""Arm's lockhammer beside the machine model."""

import json
import subprocess
from dataclasses import asdict, dataclass
from typing import Any

from .cells import error
from .data_sets import tables_of
from .studies import PROGRAM, ROOT

RECORD = ROOT / "results" / "lockhammer.jsonl"
LOOPS = ("incdec_refcount", "cas_rw_lock", "cas_lockref")
# Its threads fill one core after another, so a smaller machine stands for a part of a larger one.
ONE_SOCKET: dict[str, dict[str, Any]] = {
    "x86-1": {"profile": "epyc", "cores_per_cache": 4}, "x86-2": {"profile": "xeon-1s"}}
TWO_SOCKETS = ("x86-3", "x86-4")
LEAST_THREADS = 8


@dataclass(frozen=True)
class Hammering:
    host: str
    pace: str
    loop: str
    threads: int
    published_ns: float
    simulated_ns: float

    @property
    def error(self) -> float:
        return error(self.simulated_ns, self.published_ns)


def hammerings() -> list[Hammering]:
    """On a host with two sockets, only the run that fills both."""
    rows = []
    for name, series in tables_of("arm-2018-lockhammer").items():
        host, pace = name.split(", ", 1)
        # With its sibling busy, a thread's spinning takes longer than was asked. The empty loop says how long.
        spinners, held_share = (2, 0.5) if "held 0ns" in pace else (LEAST_THREADS, 1 / 6)
        spin_ns = series["empty"][spinners] * spinners
        counts = [count for count in series["empty"] if count >= LEAST_THREADS]
        for threads in counts[-1:] if host in TWO_SOCKETS else counts:
            machine = ONE_SOCKET.get(host, {"profile": "xeon-2s"}) | {"cores": threads // 2}
            for loop in LOOPS:
                output = subprocess.check_output([PROGRAM.with_name("lockhammer"), loop, str(spin_ns * held_share),
                                                  str(spin_ns * (1 - held_share)), json.dumps(machine)])
                rows.append(Hammering(host, pace, loop, threads, series[loop][threads], float(output)))
    return rows


def recorded_hammerings() -> list[Hammering]:
    return [Hammering(**json.loads(line)) for line in RECORD.read_text().splitlines()]


def record_hammerings(rows: list[Hammering]) -> None:
    RECORD.write_text("".join(json.dumps(asdict(row)) + "\n" for row in rows))
