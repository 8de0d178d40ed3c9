"""Whether a ranking of designs in results/ stands with other seeds, and in runs five times as long."""

import csv
import functools
import itertools
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .studies import RESULTS, ROOT, Result, Study, tps_estimate, xactsim
from .tables import table

OTHER_SEED = 101
# One run may go against a ranking of means by chance, so these decide.
SEEDS_TO_CONFIRM = 4
Row = dict[str, str]


def separate_pairs(rows: list[Row], place_keys: list[str], tps: str) -> list[tuple[int, int]]:
    """The faster and the slower of each two rows at the same place whose bands do not overlap."""
    return [(i, j) for (i, one), (j, other) in itertools.permutations(enumerate(rows), 2)
            if all(one[key] == other[key] for key in place_keys)
            and float(one[f"{tps}_low"] or one[tps]) > float(other[f"{tps}_high"] or other[tps])]


def check(study: Study, scratch: Path) -> list[list[str]]:
    """A row of the table, if the study ranks designs by its last group's throughput in a steady state."""
    with (RESULTS / f"{study.name}.csv").open() as file:
        rows = list(csv.DictReader(file))
    keys = list(itertools.takewhile(lambda column: not column.endswith(".tps"), rows[0]))
    duration = json.loads((ROOT / "scenarios" / study.scenario / "scenario.json").read_text()).get("duration")
    if duration != "auto" or not any(word in keys[-1] for word in ("strategy", "variant", "version")):
        return []
    group = [column for column in rows[0] if column.endswith(".tps")][-1].removesuffix(".tps")
    scenario = study.scenario_in(scratch / study.name)

    @functools.cache
    def run(row: int, seeds: int, *changes: str) -> Result:
        settings = [*study.settings, *(f"{key}={rows[row][key].replace('True', 'true').replace('False', 'false')}"
                                       for key in keys), *changes]
        result: Result = json.loads(xactsim("run", scenario, *(f"--set={setting}" for setting in settings),
                                            f"--seeds={seeds}", "--jobs=1", "--format=json"))
        return result

    def reseeded(row: int, seeds: int) -> Result:
        return run(row, seeds, f"seed={OTHER_SEED}")

    def longer(row: int, seeds: int) -> Result:
        usual = reseeded(row, 1)
        return run(row, seeds, f"warmup={usual['warmup_s']:.9f}s", f"duration={5 * usual['measured_s']:.9f}s")

    pairs = separate_pairs(rows, keys[:-1], f"{group}.tps")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda row: longer(row, 1), set(itertools.chain(*pairs))))
    reversals = [sum(all(tps_estimate(again(faster, seeds), group)["mean"]
                         < tps_estimate(again(slower, seeds), group)["mean"] for seeds in (1, SEEDS_TO_CONFIRM))
                     for faster, slower in pairs) for again in (reseeded, longer)]
    return [[study.name, str(len(pairs)), *map(str, reversals)]]


def ranking_table(rows: list[list[str]]) -> str:
    return table(["study", "pairs with separate bands", "reversed by other seeds", "by longer runs"], rows)
