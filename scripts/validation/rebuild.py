"""Runs the studies, draws them into results/, and rewrites the marked tables of docs/validation.md."""

import csv
import json
import sys
import tempfile
from pathlib import Path

from . import ranges, rankings, robustness, sampling, scores, tables
from .cells import Bench, record_cells, recorded_cells
from .data_sets import DATA_SETS
from .lockhammer import hammerings, record_hammerings
from .studies import RESULTS, ROOT, STUDIES, Result, Study, tps_estimate, xactsim


def replace_table(name: str, text: str) -> None:
    page = ROOT / "docs" / "validation.md"
    before, marker, rest = page.read_text().partition(f"<!-- {name} -->\n")
    if not marker:
        raise RuntimeError(f"{page} has no place for the table {name}")
    page.write_text(f"{before}{marker}\n{text}\n{rest[rest.index('<!-- end -->'):]}")


def figures(result: Result) -> Result:
    """The cells of a result, or of a step of its timeline, that it has figures for."""
    cells = {f"{name}.tps" + ("" if end == "mean" else f"_{end}"): round(tps, 1)
             for name in result["groups"] for end, tps in tps_estimate(result, name).items()}
    certainty = {"seeds": result.get("statistics", {}).get("seeds"), "steady": result.get("steady")}
    return cells | {name: json.dumps(value) for name, value in certainty.items() if value is not None}


def write_curves(results: list[Result], path: Path) -> None:
    if (results[0]["scenario"].get("plot") or {}).get("x") == "time_s":
        rows = [result["point"] | {"time_s": step["time_s"]} | figures(step)
                for result in results for step in result["timeline"]]
    else:
        rows = [result["point"] | figures(result) for result in results]
    columns = {name: None for row in sorted(rows, key=len, reverse=True) for name in row}
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def rescore(names: list[str]) -> None:
    """Runs these data sets again, and takes the others as recorded."""
    recorded = recorded_cells() if len(names) < len(DATA_SETS) else {}
    for name in names:
        print("points of", name, file=sys.stderr)
        recorded[name] = Bench(DATA_SETS[name]).all_cells()
    cells = {name: recorded[name] for name in DATA_SETS}
    record_cells(cells)
    ranges.record_ranges(cells)
    replace_table("ranges", ranges.range_table(cells))
    replace_table("speeds", scores.speed_table(cells))
    loops = hammerings()
    record_hammerings(loops)
    replace_table("summary", scores.summary_table(cells))
    replace_table("checks", scores.checks_table(cells, loops))
    replace_table("gains", scores.gain_table(cells))
    (RESULTS / "cells.md").write_text(scores.cell_page(cells))
    scores.draw_errors(cells, RESULTS / "errors.png")


def rebuild(study: Study) -> None:
    print(study.name, file=sys.stderr)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / study.name
        results = study.run(folder)
        xactsim("plot", str(folder), "--out", str(RESULTS / f"{study.name}.png"))
        write_curves(results, RESULTS / f"{study.name}.csv")
        if study.name in tables.GRIDS:
            replace_table(f"grid: {study.name}", tables.grid(results, tables.GRIDS[study.name]))


def check_rankings() -> None:
    rows: list[list[str]] = []
    with tempfile.TemporaryDirectory() as scratch:
        for study in STUDIES:
            print("ranking of", study.name, file=sys.stderr)
            rows += rankings.check(study, Path(scratch))
            replace_table("rankings", rankings.ranking_table(rows))


def main(names: list[str]) -> None:
    checks = ["cells", "rankings", "robustness", "sampling"]
    known = list(dict.fromkeys([*(study.name for study in STUDIES), *DATA_SETS, *checks]))
    if not set(names) <= set(known):
        sys.exit(f"scripts/results: the studies are {', '.join(known)}")
    wanted = names or known
    if data_sets := [name for name in DATA_SETS if name in wanted or "cells" in wanted]:
        rescore(data_sets)
    for study in STUDIES:
        if study.name in wanted:
            rebuild(study)
    if "rankings" in wanted:
        check_rankings()
    if "robustness" in wanted:
        changes = {name: robustness.changes(name) for name in sorted(robustness.SHORTENED)}
        replace_table("robustness", tables.robustness_table(changes))
    if "sampling" in wanted:
        replace_table("sampling", sampling.compare())


if __name__ == "__main__":
    main(sys.argv[1:])
