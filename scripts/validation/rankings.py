"""Whether a plot's ranking of designs stands with other seeds, and in runs five times as long."""

import functools
import itertools
import json
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .studies import Result, tps_estimate, xactsim
from .tables import table

OTHER_SEED = 101
# One run may go against a ranking of means by chance, so these decide.
SEEDS_TO_CONFIRM = 4
CHANGES = ("other seeds", "five times as long")


def group_of(result: Result) -> str:
    return str((result["scenario"].get("plot") or {}).get("group") or list(result["groups"])[-1])


def separate_pairs(results: list[Result]) -> list[tuple[int, int]]:
    """The faster and the slower of each two points that differ only in the last key, and whose bands do not overlap."""
    estimates = [tps_estimate(result, group_of(result)) for result in results]
    places = [list(result["point"].values())[:-1] for result in results]
    return [(one, other) for one, other in itertools.permutations(range(len(results)), 2)
            if places[one] == places[other]
            and estimates[one].get("low", estimates[one]["mean"]) > estimates[other].get("high", estimates[other]["mean"])]


def check(name: str, results: list[Result], folder: Path) -> list[list[str]]:
    """A row of the table, if the study ranks designs by their throughput in a steady state."""
    key = list(results[0]["point"])[-1]
    if results[0]["scenario"]["duration"] != "auto" or not any(word in key for word in ("strategy", "variant", "version")):
        return []

    @functools.cache
    def tps(point: int, change: str, seeds: int) -> float:
        was = results[point]
        settings = [f"seed={OTHER_SEED}"] if change == CHANGES[0] else [
            f"warmup={was['warmup_s']:.9f}s", f"duration={5 * was['measured_s']:.9f}s"]
        result = json.loads(xactsim("run", str(folder / "points" / f"{point:06}.json"), f"--seeds={seeds}", "--jobs=1",
                                    "--format=json", *(f"--set={setting}" for setting in settings)))
        return tps_estimate(result, group_of(was))["mean"]

    pairs = separate_pairs(results)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda job: tps(job[0], job[1], 1), itertools.product(set(itertools.chain(*pairs)), CHANGES)))
    reversals = Counter(change for change in CHANGES for faster, slower in pairs
                        if all(tps(faster, change, seeds) < tps(slower, change, seeds)
                               for seeds in (1, SEEDS_TO_CONFIRM)))
    return [[name, str(len(pairs)), *(str(reversals[change]) for change in CHANGES)]]


def ranking_table(rows: list[list[str]]) -> str:
    return table(["study", "pairs with separate bands", *(f"reversed, {change}" for change in CHANGES)], rows)
