"""The Markdown tables of docs/validation.md."""

from typing import Callable, Iterable

from .cells import Cell, median_error
from .conclusions import CONCLUSIONS, ratios
from .studies import Result


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [list(row) for row in (header, *rows)]
    lines.insert(1, ["---"] * len(lines[0]))
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


def summary_table(cells_by_study: dict[str, list[Cell]]) -> str:
    def row(name: str, cells: list[Cell]) -> list[str]:
        errors = [abs(cell.error) for cell in cells if not cell.fitted]
        return [name, str(len(cells) - len(errors)), str(len(errors)), f"{median_error(cells):.1%}",
                str(sum(error <= 0.05 for error in errors)), str(sum(error <= 0.15 for error in errors)),
                f"{max(errors):.0%}"]

    rows = [row(f"[{name}](#{name})", cells) for name, cells in cells_by_study.items()]
    rows.append(row("all", [cell for cells in cells_by_study.values() for cell in cells]))
    header = ["scenario", "fitted cells", "predicted cells", "median error", "within 5%", "within 15%", "worst"]
    return table(header, rows)


def cell_table(x_name: str, cells: list[Cell]) -> str:
    by_place = {(cell.x, cell.series): cell for cell in cells}
    labels = list(dict.fromkeys(cell.series for cell in cells))

    def columns(cell: Cell) -> list[str]:
        error = "fitted" if cell.fitted else f"{round(100 * cell.error):+d}%"
        return [f"{cell.published_tps:,.0f}", f"{cell.simulated_tps:,.0f}", error]

    header = [x_name] + [title for label in labels for title in (label, "simulated", "error")]
    return table(header, ([f"{x:g}"] + [text for label in labels for text in columns(by_place[x, label])]
                          for x in sorted({cell.x for cell in cells})))


def grid(results: list[Result], describe: Callable[[Result], str]) -> str:
    """A sweep of one or two keys: the first down, the second across."""
    keys = list(results[0]["point"])
    rows: dict[str, dict[str, str]] = {}
    for result in results:
        values = [str(value) for value in result["point"].values()]
        rows.setdefault(values[0], {})[values[1] if len(keys) > 1 else "result"] = describe(result)
    return table([keys[0], *next(iter(rows.values()))], ([name, *row.values()] for name, row in rows.items()))


def tps(result: Result) -> str:
    group = (result["scenario"].get("plot") or {}).get("group") or list(result["groups"])[-1]
    return f"{result['groups'][group]['tps']:,.0f}"


def tps_and_top_lwlock(result: Result) -> str:
    waits = {name: s for name, s in result["servers"]["primary"]["wait_events"].items()
             if name.startswith(("LWLock", "IPC"))}
    top = max(waits, key=waits.__getitem__)
    return tps(result) + (f" ({top.split(':')[1]})" if waits[top] > result["measured_s"] else "")


def tps_and_reads(result: Result) -> str:
    return f"{tps(result)} ({result['servers']['primary']['slru']['subtransaction']['blks_read']:,} reads)"


def clog_lock(result: Result) -> str:
    lock = result["servers"]["primary"]["lwlocks"]["XactSLRU"]
    exclusive = lock["exclusive"]
    return f"{tps(result)} ({lock['acquisitions'] / exclusive - 1:.2f} shared, {lock['waits'] / exclusive:.2f} waits)"


def replay(result: Result) -> str:
    standby = result["servers"]["standby"]
    return (f"StandbyReleaseLocks {standby['profile'].get('StandbyReleaseLocks', 0):.1%} of the CPU; "
            f"largest lag {standby['replay_lag_bytes'] / 1e6:,.1f} MB")


def members(result: Result) -> str:
    primary = result["servers"]["primary"]
    return (f"{tps(result)} TPS; {primary['xids']['multixact_members'] / result['measured_s']:,.0f} members a second; "
            f"{primary['slru']['multixact_member']['blks_read']:,} member pages read")


GRIDS: dict[str, Callable[[Result], str]] = {
    "zipfian-update": tps, "zipfian-update-search": tps, "zipfian-update-skew": tps, "csn-tpcb": tps_and_top_lwlock,
    "csn-tpcb-tweaks": tps, "exception-loop": tps, "savepoint-writers": tps_and_reads, "lock-replay": replay,
    "multixact-pileup": members, "slru-buffers": tps_and_reads, "clog-group-update": clog_lock}


def conclusion_table() -> str:
    rows = []
    for conclusion in CONCLUSIONS:
        ratio = ratios(conclusion)
        failing = [name for name, value in ratio.items() if value < conclusion.at_least]
        rows.append([conclusion.claim, f"{min(ratio.values()):.2f} to {max(ratio.values()):.2f}",
                     ", ".join(failing) or f"none of {len(ratio)}"])
    return table(["conclusion", "ratio of TPS", "changes that overturn it"], rows)
