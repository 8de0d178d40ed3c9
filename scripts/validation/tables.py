"""Markdown tables, and those of docs/validation.md that show a study."""

from typing import Callable, Iterable

from .studies import Result, tps_estimate


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    lines = [list(row) for row in (header, *rows)]
    lines.insert(1, ["---"] * len(lines[0]))
    return "".join("| " + " | ".join(line) + " |\n" for line in lines)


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
    return f"{tps_estimate(result, group)['mean']:,.0f}"


def tps_and_top_lwlock(result: Result) -> str:
    waits = {name: s for name, s in result["servers"]["primary"]["wait_events"].items()
             if name.startswith(("LWLock", "IPC"))}
    top = max(waits, key=waits.__getitem__)
    return tps(result) + (f" ({top.split(':')[1]})" if waits[top] > result["measured_s"] else "")


def tps_and_reads(result: Result) -> str:
    reads = result["servers"]["primary"]["slru"]["subtransaction"]["blks_read"]
    return f"{tps(result)} ({reads / result['measured_s']:,.0f} reads a second)"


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
    reads = primary["slru"]["multixact_member"]["blks_read"]
    return (f"{tps(result)} TPS; {primary['xids']['multixact_members'] / result['measured_s']:,.0f} members a second; "
            f"{reads / result['measured_s']:,.0f} member pages read a second")


def clog_misses(result: Result) -> str:
    primary = result["servers"]["primary"]
    count = result["groups"]["clients"]["transactions"]
    return (f"{tps(result)} TPS; for each update, {primary['slru']['transaction']['blks_read'] / count:.3f} pages read "
            f"and {primary['context_switches'] / count:.1f} context switches")


GRIDS: dict[str, Callable[[Result], str]] = {
    "csn-tpcb": tps_and_top_lwlock, "lock-replay": replay, "multixact-pileup": members, "slru-buffers": tps_and_reads,
    "clog-group-update": clog_lock, "clog-thrash": clog_misses}


def robustness_table(changes: dict[str, dict[str, float]]) -> str:
    rows = []
    for scenario, ratios in changes.items():
        least, most = min(ratios, key=ratios.__getitem__), max(ratios, key=ratios.__getitem__)
        rows.append([scenario, *(f"{ratios[name] - 1:+.0%} (`{name}`)" for name in (least, most))])
    return table(["scenario", "largest fall", "largest rise"], rows)
