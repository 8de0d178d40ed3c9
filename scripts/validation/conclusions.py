"""Whether the main conclusions survive halving or doubling each assumed cost."""

import json
from dataclasses import dataclass

from .studies import ROOT, sweep


@dataclass(frozen=True)
class Conclusion:
    """`faster` gives at least `at_least` times the TPS of `slower`."""

    claim: str
    scenario: str
    group: str
    key: str
    faster: str
    slower: str
    at_least: float
    settings: tuple[str, ...]


NO_EFFECT = {"ns": 0, "ratio": 1}
BRIEFLY = ("warmup=2ms", "duration=10ms")
CONCLUSIONS = [
    Conclusion("the 65th subxid cuts TPS to under a third", "subxid-overflow", "readers", "nsubx",
               "64", "65", 3, BRIEFLY),
    Conclusion("`minimized` more than triples TPS at nsubx 80", "subxid-overflow", "readers", "strategy.subtrans",
               "minimized", "always-set", 3, BRIEFLY),
    Conclusion("hashing `xip` beats sorting it at 1,000 writers", "xip-search", "reader", "strategy.xip_search",
               "hash", "sort", 1.02, ("duration=60ms",)),
    Conclusion("14 is 1.3 times as fast as 13 at 500 readers", "snapshot-scalability", "clients", "postgres.version",
               "14", "13", 1.3, ("warmup=2ms", "duration=5ms")),
]


def assumed_costs(scenario: str) -> dict[str, float]:
    """Those of the default profile that the scenario has not fitted, and that are not switched off."""
    folder = ROOT / "scenarios"
    costs = json.loads((folder / "machines" / "default.json").read_text())["costs"]
    fitted = json.loads((folder / scenario / "scenario.json").read_text()).get("machine", {}).get("costs", {})
    return {key: cost["value"] for key, cost in costs.items()
            if cost["basis"] == "assumed" and key not in fitted and cost["value"] != NO_EFFECT[cost["unit"]]}


def ratios(conclusion: Conclusion) -> dict[str, float]:
    """The ratio of the two throughputs under each changed cost."""
    variants = {f"{key} x{factor}": {f"machine.costs.{key}": max(value * factor, 1 if key == "smt_slowdown" else 0)}
                for key, value in assumed_costs(conclusion.scenario).items() for factor in (0.5, 2)}
    settings = [f"--set={setting}" for setting in (*conclusion.settings, f"variants={json.dumps(variants)}")]
    results = sweep(conclusion.scenario, *settings, "--vary", "variant=" + ",".join(variants),
                    "--vary", f"{conclusion.key}={conclusion.faster},{conclusion.slower}")
    tps = [result["groups"][conclusion.group]["tps"] for result in results]
    return {name: faster / slower for name, faster, slower in zip(variants, tps[::2], tps[1::2])}
