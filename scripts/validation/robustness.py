"""How far each built-in's throughput moves when one of the machine's costs moves by a quarter."""

import itertools
import json

from .studies import sweep

BRIEFLY = ("warmup=2ms", "duration=10ms")
# Each at its own default point, and shortened, as there are some fifty runs of each. Those whose trouble takes long to
# build up are left out.
SHORTENED: dict[str, tuple[str, ...]] = {
    "subxid-overflow": BRIEFLY, "subxid-overflow-idle": (*BRIEFLY, "later_xids=1"), "snapshot-scalability": BRIEFLY,
    "xip-search": ("duration=60ms",), "exception-loop": ("clients.loop.transactions=20",),
    "standby-collapse": ("clients.holder.age=40s", "warmup=10ms", "duration=20ms", "interval=null"),
    "lock-replay": ("duration=1s", "interval=null"), "slru-buffers": ("warmup=10ms", "duration=20ms"),
    "csn-tpcb": ("duration=80ms",), "lock-manager": ("duration=40ms",),
    "savepoint-writers": ("duration=200ms",), "clog-group-update": ("warmup=20ms", "duration=40ms"),
    "zipfian-update": ("warmup=50ms", "duration=100ms"), "multixact-pileup": ("warmup=100ms", "duration=200ms")}


def hardware_costs(costs: dict[str, float]) -> dict[str, float]:
    """Those of the hardware and the operating system, which come before the statements'."""
    names = [*itertools.takewhile(lambda name: name != "client_statement_ns", costs), "page_extend_ns"]
    return {name: costs[name] for name in names if name not in ("cpu_scale", "ending_share") and costs[name]}


def changes(scenario: str) -> dict[str, float]:
    """The TPS of the scenario's last group under each changed cost, over its TPS as it is."""
    words = [f"--set={setting}" for setting in SHORTENED[scenario]] + ["--seeds=1"]
    [base] = sweep(scenario, *words, "--vary", "seed=1")
    costs = hardware_costs(base["scenario"]["machine"]["costs"])
    variants = {f"{name} x{factor}": {f"machine.costs.{name}": value * factor}
                for name, value in costs.items() for factor in (0.75, 1.25)}
    results = sweep(scenario, *words, f"--set=variants={json.dumps(variants)}", f"--vary=variant={','.join(variants)}")
    group = list(base["groups"])[-1]
    return {name: result["groups"][group]["tps"] / base["groups"][group]["tps"]
            for name, result in zip(variants, results)}
