"""Runs the studies, draws them into results/, and rewrites the marked tables of docs/validation.md."""

import csv
import json
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from . import tables
from .cells import Cell, cells_of
from .studies import ROOT, STUDIES, Result, Study, xactsim

RESULTS = ROOT / "results"
CELLS = RESULTS / "cells.json"
# Other studies vary what the published run fixed, or are bounds and not predictions.
COMPARED = ("subxid-overflow", "zipfian-update", "xip-search", "savepoint-writers", "savepoint-writers-2020",
            "standby-collapse", "snapshot-scalability", "lock-manager")


def replace_table(name: str, text: str) -> None:
    page = ROOT / "docs" / "validation.md"
    before, marker, rest = page.read_text().partition(f"<!-- {name} -->\n")
    if not marker:
        raise RuntimeError(f"{page} has no place for the table {name}")
    page.write_text(f"{before}{marker}\n{text}\n{rest[rest.index('<!-- end -->'):]}")


def write_curves(study: Study, results: list[Result]) -> None:
    steps = results[0]["timeline"] if study.is_timeline else results
    rows = [(step.get("point") or {"time_s": step["time_s"]})
            | {f"{name}.tps": round(group["tps"], 1) for name, group in step["groups"].items()} for step in steps]
    with (RESULTS / f"{study.name}.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def recorded_cells() -> dict[str, list[Cell]]:
    stored = json.loads(CELLS.read_text()) if CELLS.exists() else {}
    return {name: [Cell(**cell) for cell in stored[name]] for name in COMPARED if name in stored}


def record_cells(study: Study, results: list[Result]) -> None:
    cells = recorded_cells() | {study.name: cells_of(results)}
    lists = (f'"{name}": [\n' + ",\n".join(json.dumps(asdict(cell)) for cell in each) + "\n]"
             for name, each in cells.items())
    CELLS.write_text("{\n" + ",\n".join(lists) + "\n}\n")
    x_name = results[0]["scenario"]["published"][0]["x"]
    replace_table(f"cells: {study.name}", tables.cell_table(x_name, cells[study.name]))
    replace_table("summary", tables.summary_table(recorded_cells()))


def rebuild(study: Study) -> None:
    print(study.name, file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / study.name
        results = study.run(folder)
        if study.has_plot:
            xactsim("plot", str(folder), "--out", str(RESULTS / f"{study.name}.png"))
            write_curves(study, results)
    if study.name in COMPARED:
        record_cells(study, results)
    if study.name in tables.GRIDS:
        replace_table(f"grid: {study.name}", tables.grid(results, tables.GRIDS[study.name]))


def main(names: list[str]) -> None:
    known = [study.name for study in STUDIES] + ["conclusions"]
    if not set(names) <= set(known):
        sys.exit(f"scripts/results: the studies are {', '.join(known)}")
    RESULTS.mkdir(exist_ok=True)
    for study in STUDIES:
        if study.name in (names or known):
            rebuild(study)
    if "conclusions" in (names or known):
        replace_table("conclusions", tables.conclusion_table())


if __name__ == "__main__":
    main(sys.argv[1:])
