"""Simulated throughput beside published throughput."""

import statistics
from dataclasses import dataclass
from typing import Any, Iterable

from .studies import Result


@dataclass(frozen=True)
class Cell:
    series: str
    x: float
    published_tps: float
    simulated_tps: float
    fitted: bool

    @property
    def error(self) -> float:
        return self.simulated_tps / self.published_tps - 1


def value_at(scenario: Result, key: str) -> Any:
    if key in scenario["parameters"]:
        return scenario["parameters"][key]
    value = scenario
    for part in key.split("."):
        value = value[part]
    return value


def tps_at(result: Result, group: str, time_s: float) -> float:
    step = next(step for step in result["timeline"] if step["time_s"] >= time_s)
    return float(step["groups"][group]["tps"])


def cells_of(results: Iterable[Result]) -> list[Cell]:
    """A cell for each published point that one of the results stands for."""
    cells = []
    for result in results:
        scenario = result["scenario"]
        for series in scenario.get("published") or []:
            if any(value_at(scenario, key) != value for key, value in series["where"].items()):
                continue
            for x, published in series["points"]:
                if series["x"] == "time_s":
                    simulated = tps_at(result, series["group"], x)
                elif x == value_at(scenario, series["x"]):
                    simulated = result["groups"][series["group"]]["tps"]
                else:
                    continue
                cells.append(Cell(series["label"], x, published, round(simulated, 1), x in series["fitted"]))
    return cells


def median_error(cells: Iterable[Cell]) -> float:
    """Over the predicted cells only."""
    return statistics.median(abs(cell.error) for cell in cells if not cell.fitted)
