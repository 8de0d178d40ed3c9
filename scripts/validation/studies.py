"""The runs behind results/."""

import itertools
import json
import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
RESULTS = ROOT / "results"
PROGRAM = Path(os.environ.get("XACTSIM", ROOT / "build" / "xactsim")).resolve()
Result = dict[str, Any]


def xactsim(*arguments: str) -> str:
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def sweep(scenario: str, *arguments: str) -> list[Result]:
    return [json.loads(line) for line in xactsim("sweep", scenario, *arguments, "--format", "jsonl").splitlines()]


def tps_estimate(result: Result, group: str) -> dict[str, float]:
    """The `mean` of a result or of a step of its timeline, with its `low` and `high` if they are known."""
    spread = result.get("statistics", {}).get("groups", {}).get(group, {}).get("tps")
    return {end: spread[end] for end in ("mean", "low", "high")} if spread else {"mean": result["groups"][group]["tps"]}


@dataclass(frozen=True)
class Study:
    """One plot. Without arguments it is the scenario's own sweep."""

    name: str
    scenario: str
    arguments: tuple[str, ...] = ()
    new_keys: dict[str, Any] | None = None  # For a copy of the scenario, as a plot lists every --set.

    @property
    def settings(self) -> list[str]:
        return [value for option, value in itertools.pairwise(self.arguments) if option == "--set"]

    def scenario_in(self, folder: Path) -> str:
        if not self.new_keys:
            return self.scenario
        copy = shutil.copytree(ROOT / "scenarios" / self.scenario, folder.with_suffix(".copy")) / "scenario.json"
        copy.write_text(json.dumps(json.loads(copy.read_text()) | self.new_keys))
        return str(copy)

    def run(self, folder: Path) -> list[Result]:
        return sweep(self.scenario_in(folder), *self.arguments, "--out", str(folder))


def built_in(name: str) -> Study:
    return Study(name, name)


def without_tweak(*tweaks: str) -> dict[str, Any]:
    return {"strategy.subtrans": "csn"} | {f"strategy.csn.{tweak}": False for tweak in tweaks}


TWEAKS = ("shared_lock", "batch_extend", "batch_advance", "hash_lookup")
TWEAK_VARIANTS = {"all tweaks": without_tweak(), "none": without_tweak(*TWEAKS)} | {
    f"no {tweak}": without_tweak(tweak) for tweak in (*TWEAKS, "clog_first")}

# Each adds one part of `minimized` to the one before.
GAIN_VARIANTS = {
    "always-set": {"strategy.subtrans": "always-set"},
    "+ cached subxids searched": {"strategy.subtrans": "always-set", "strategy.always-set.search_subxip": True},
    "+ fewer writes": {"strategy.subtrans": "minimized", "strategy.minimized.whole_stack": True},
    "+ flat parents": {"strategy.subtrans": "minimized"}}


def gain_of_minimized(name: str, scenario: str, axis: dict[str, list[int]]) -> Study:
    return Study(name, scenario, new_keys={
        "title": f"Where the gain of minimized comes from, in {scenario}", "published": None,
        "variants": GAIN_VARIANTS, "sweep": axis | {"variant": list(GAIN_VARIANTS)}})


# Without the note of the scenario's own plot.
BY_CLIENTS = {"x": "clients.clients.count", "x_label": "clients"}
STUDIES = [
    built_in("subxid-overflow"),
    gain_of_minimized("minimized-gain", "subxid-overflow", {"nsubx": [48, 64, 65, 66, 80, 96, 128]}),
    gain_of_minimized("minimized-gain-writers", "savepoint-writers", {"savepoints": [60, 64, 65, 70, 80, 100]}),
    built_in("subxid-overflow-idle"),
    built_in("zipfian-update"),
    Study("zipfian-update-search", "zipfian-update",
          ("--vary", "clients.clients.count=32,256,1000", "--vary", "strategy.xip_search=linear,simd,hash,sort")),
    Study("zipfian-update-skew", "zipfian-update",
          ("--vary", "clients.clients.count=8,32,64,128,512", "--vary", "skew=1.001,1.2,1.5"),
          {"published": None, "plot": BY_CLIENTS | {"log_x": True}}),
    built_in("xip-search"),
    built_in("csn-tpcb"),
    Study("csn-tpcb-tweaks", "csn-tpcb",
          ("--vary", "clients.clients.count=50,250", "--vary", "variant=" + ",".join(TWEAK_VARIANTS)),
          {"variants": TWEAK_VARIANTS, "sweep": None, "plot": BY_CLIENTS}),
    built_in("clog-group-update"),
    built_in("exception-loop"),
    built_in("savepoint-writers"),
    built_in("standby-collapse"),
    built_in("csn-standby"),
    built_in("csn-standby-scans"),
    built_in("queue-behind-report"),
    built_in("clog-thrash"),
    built_in("lock-replay"),
    built_in("multixact-pileup"),
    built_in("slru-buffers"),
    built_in("snapshot-scalability"),
    built_in("lock-manager"),
]
