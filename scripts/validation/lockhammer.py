"""Arm's lockhammer beside the machine model."""

import json
import subprocess
from dataclasses import dataclass
from typing import Any

from .cells import error
from .data_sets import tables_of
from .studies import PROGRAM

LOOPS = ("incdec_refcount", "cas_rw_lock", "cas_lockref")
# Its threads fill one core after another, so a smaller machine stands for a part of a larger one.
ONE_SOCKET: dict[str, dict[str, Any]] = {"x86-1": {"profile": "epyc", "cores_per_cache": 4}, "x86-2": {"profile": "xeon-1s"}}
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


def hammerings(**costs: float) -> list[Hammering]:
    """On a host with two sockets, only the run that fills both."""
    rows = []
    for name, series in tables_of("arm-2018-lockhammer").items():
        host, pace = name.split(", ", 1)
        # With its sibling busy, a thread's spinning takes longer than was asked. The empty loop says how long.
        spin_ns = series["empty"][LEAST_THREADS if "held 0ns" not in pace else 2] * (
            LEAST_THREADS if "held 0ns" not in pace else 2)
        held_share = 0.5 if "held 0ns" in pace else 1 / 6
        counts = [count for count in series["empty"] if count >= LEAST_THREADS]
        for threads in counts[-1:] if host in TWO_SOCKETS else counts:
            machine = ONE_SOCKET.get(host, {"profile": "xeon-2s"}) | {"cores": threads // 2, "costs": costs}
            for loop in LOOPS:
                output = subprocess.check_output([PROGRAM.with_name("lockhammer"), loop, str(spin_ns * held_share),
                                                  str(spin_ns * (1 - held_share)), json.dumps(machine)])
                rows.append(Hammering(host, pace, loop, threads, series[loop][threads], float(output)))
    return rows
