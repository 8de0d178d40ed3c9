"""Compares sampled runs of random loads with full detail."""

import json
import math
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator

from .mixes import mix
from .studies import Result, xactsim

# The widths of the intervals were set on seeds 1 to 60.
SEEDS = range(1001, 1126)
# A little over what a run must cost to be sampled, in events and five for each statement and transaction.
STEPS = 2.4e7
# Differences below these are a few rows or pages.
TABLE_FLOORS = {"live_rows": 20, "dead_versions": 100, "size_bytes": 40_000}

Pair = tuple[Result, Result]


def both(seed: int) -> Pair:
    """The run as it comes, and in full detail."""
    scenario, files = mix(seed)
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files.items():
            Path(folder, name).write_text(text)

        def run(duration: str, *flags: str) -> Result:
            Path(folder, "scenario.json").write_text(json.dumps(scenario | {"duration": duration}))
            result: Result = json.loads(xactsim("run", folder, "--format", "json", *flags))
            return result

        pilot = run("200ms")
        steps = pilot["events"] + 5 * sum(
            script["transactions"] + sum(statement["calls"] for statement in script["statements"])
            for group in pilot["groups"].values() for script in group["scripts"])
        duration = f"{max(10, math.ceil(STEPS / steps * pilot['measured_s']))}s"
        return run(duration), run(duration, "--no-sampling")


def covered(intervals: Any, figures: Any) -> Iterator[bool]:
    """For each interval, whether it holds the figure that has its place."""
    if isinstance(intervals, dict):
        for key, part in intervals.items():
            yield from covered(part, figures.get(key, 0))
    elif intervals and isinstance(intervals[0], (dict, list)):
        for pair in zip(intervals, figures, strict=True):
            yield from covered(*pair)
    elif intervals and figures is not None:
        yield intervals[0] <= figures <= intervals[1]


def group_intervals(sampled: Result, whole: Result) -> Iterator[bool]:
    groups = {name: group | {"timeline_tps": [step["groups"][name]["tps"] for step in whole["timeline"]]}
              for name, group in whole["groups"].items()}
    return covered(sampled["sampling"]["intervals"], groups)


def server_intervals(sampled: Result, whole: Result) -> Iterator[bool]:
    return covered(sampled["sampling"]["server_intervals"], whole["servers"])


def troubles(result: Result) -> set[str]:
    return {finding["kind"] for finding in result["findings"] if finding["severity"] != "info"}


def rare_events(result: Result) -> list[int]:
    server = result["servers"]["primary"]
    return [sum(group["failed"] + group["retries"] for group in result["groups"].values()), server["deadlocks"],
            server["xids"]["overflowed_transactions"]]


def events_agree(sampled: Result, whole: Result) -> Iterator[bool]:
    """To within three deviations of two Poisson counts' difference."""
    return (abs(ours - theirs) <= 3 * math.sqrt(ours + theirs)
            for ours, theirs in zip(rare_events(sampled), rare_events(whole), strict=True) if ours or theirs)


def table_figures(key: str) -> Callable[[Result, Result], Iterator[bool]]:
    def agree(sampled: Result, whole: Result) -> Iterator[bool]:
        for name, table in sampled["tables"].items():
            truth = whole["tables"][name][key]
            if table[key] is not None and name in whole["timeline"][0]["tables"]:
                yield abs(table[key] - truth) <= max(truth / 10, TABLE_FLOORS[key])
    return agree


MEASURES: dict[str, Callable[[Result, Result], Iterable[bool]]] = {
    "the same verdict": lambda sampled, whole: [sampled["verdict"] == whole["verdict"]],
    "the same warnings and critical findings": lambda sampled, whole: [troubles(sampled) == troubles(whole)],
    "failures, deadlocks and overflows within chance": events_agree,
    "a group's TPS within 5%": lambda sampled, whole: (
        abs(group["tps"] - whole["groups"][name]["tps"]) <= group["tps"] / 20
        for name, group in sampled["groups"].items() if group["transactions"] >= 100),
    "a written table's rows within 10%": table_figures("live_rows"),
    "its dead versions, where given": table_figures("dead_versions"),
    "its size, where given": table_figures("size_bytes"),
    "a group's interval holds": group_intervals,
    "a server's interval holds": server_intervals,
}


def table(pairs: list[Pair]) -> str:
    sampled = [pair for pair in pairs if pair[0]["sampling"]]
    kinds = [[pair for pair in sampled if pair[0]["skipped_writes"] == skipped] for skipped in (False, True)]

    def cell(measure: Callable[[Result, Result], Iterable[bool]], some: list[Pair]) -> str:
        outcomes = [outcome for pair in some for outcome in measure(*pair)]
        return f"{sum(outcomes):,} of {len(outcomes):,} ({sum(outcomes) / len(outcomes):.0%})"

    rows = [f"| of {len(pairs)} loads, {len(sampled)} were sampled | {len(kinds[0])} with all writes run "
            f"| {len(kinds[1])} with skipped writes |", "|---|---|---|"]
    rows += [f"| {name} | {' | '.join(cell(measure, some) for some in kinds)} |" for name, measure in MEASURES.items()]
    return "\n".join(rows) + "\n"


def compare() -> str:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return table(list(pool.map(both, SEEDS)))
