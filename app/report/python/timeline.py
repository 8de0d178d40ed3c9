"""Where the time goes: the figure of one run over time, and the wait events along a curve."""

from collections import Counter
from typing import Callable

from matplotlib.figure import Figure

import axis
import style
import wording
from layout import Layout, Part
from sheet import Sheet
from study import TIME, Json, Study, active_sessions, evenly_chosen

MOST_WAIT_EVENTS = 6
MOST_TABLES = 4
MOST_BARS = 100
LEAST_DEAD_VERSIONS = 1000


def over_time(result: Json, value: Callable[[Json], Json]) -> tuple[list[float], list[float]]:
    """Each interval's middle and value; a missing value leaves a gap."""
    values = [value(step) for step in result["timeline"]]
    middles = [step["time_s"] - step["length_s"] / 2 for step in result["timeline"]]
    return middles, [float("nan") if y is None else y for y in values]


def busiest_server(result: Json) -> str:
    return str(max(result["servers"], key=lambda name: sum(active_sessions(result["servers"][name], 1).values())))


def largest_waits(samples: list[dict[str, float]]) -> dict[str, list[float]]:
    """A series for CPU and each of the largest wait events, and one for all the others."""
    totals: Counter[str] = Counter()
    for sample in samples:
        totals.update(sample)
    least = sum(totals.values()) / 1000
    names = sorted((name for name, total in totals.most_common(MOST_WAIT_EVENTS) if total > least),
                   key=lambda name: name != "CPU")
    series = {name: [sample.get(name, 0.0) for sample in samples] for name in names}
    others = [sum(value for name, value in sample.items() if name not in names) for sample in samples]
    return {**series, "other": others} if sum(others) > least else series


def draw_lines(axes: style.Axes, result: Json, names: list[str], value: Callable[[Json, str], Json]) -> None:
    for index, name in enumerate(names):
        xs, ys = over_time(result, lambda step: value(step, name))
        axes.plot(xs, ys, label=style.label(name), **style.line(index, len(names), 2 * len(xs)))


def finish(axes: style.Axes, y_label: str, log: bool = False, is_stack: bool = False) -> None:
    """Gives a panel its y axis, and a legend of its own."""
    axes.set_ylabel(y_label)
    axis.scale_y(axes, [axes.dataLim.y1, axes.dataLim.minposy if log and axes.dataLim.y1 > 0 else 0], log)
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        order = -1 if is_stack else 1
        axes.legend(handles[::order], labels[::order], loc="upper left", bbox_to_anchor=(1.01, 1),
                    ncols=1 + len(handles) // 20)


def draw_waits(axes: style.Axes, result: Json, server: str, fills: style.Fills) -> None:
    steps = result["timeline"]
    stacks = largest_waits([active_sessions(step["servers"][server], step["length_s"]) for step in steps])
    edges = [0.0] + [step["time_s"] for step in steps]
    base = [0.0] * len(steps)
    for name, heights in stacks.items():
        top = [below + height for below, height in zip(base, heights)]
        axes.stairs(top, edges, baseline=base, fill=True, label=name, **fills.of(name))
        base = top
    finish(axes, f"{server}: average\nactive sessions", is_stack=True)


def shade_overflow(axes: style.Axes, result: Json) -> None:
    overflowed = [(step["time_s"] - step["length_s"], step["length_s"]) for step in result["timeline"]
                  if any(server["snapshots_overflowed"] for server in step["servers"].values())]
    for index, (start, length) in enumerate(overflowed):
        axes.axvspan(start, start + length, color="#ececec", linewidth=0, zorder=0, antialiased=False,
                     label=None if index else "snapshots overflowed")


def slru_reads(step: Json, server: str) -> float:
    return float(sum(slru["blks_read"] or 0 for slru in step["servers"][server]["slru"].values()) / step["length_s"])


def tables_with_dead_versions(result: Json) -> list[str]:
    """Those that ever had the most, if that is enough to matter."""
    most: Counter[str] = Counter()
    for step in result["timeline"]:
        most |= Counter({name: table["dead_versions"] or 0 for name, table in step.get("tables", {}).items()})
    return [name for name, count in most.most_common(MOST_TABLES) if count >= LEAST_DEAD_VERSIONS]


def timeline(study: Study, result: Json) -> Figure:
    servers = list(result["servers"])
    groups = [group for group in study.groups if group in result["groups"]]
    any_reads = any(slru_reads(step, server) for step in result["timeline"] for server in servers)
    tables = tables_with_dead_versions(result)
    count = 2 + len(servers) + any_reads + bool(tables) + ("standby" in servers)
    sheet = Sheet(study.title, wording.subtitle(study), count, 1, (10, 2))
    sheet.captions += [study.hints.get("note"), "The run is inconclusive." * (result.get("verdict") == "inconclusive")]
    panels = [row[0] for row in sheet.grid]
    rest = iter(panels)
    log = study.wishes["log_y"]

    axes = next(rest)
    draw_lines(axes, result, groups, lambda step, name: step["groups"][name]["tps"])
    published = [series for group in groups for series in study.published(group, TIME, [result])]
    style.published(axes, published, published)
    sheet.credit(published)
    shade_overflow(axes, result)
    finish(axes, "transactions per\nsecond (TPS)", log)

    axes = next(rest)
    draw_lines(axes, result, groups, lambda step, name: step["groups"][name]["latency_ms"]["p99"])
    finish(axes, "99th percentile\nlatency (ms)", log)

    fills = style.Fills()
    for server in servers:
        draw_waits(next(rest), result, server, fills)
    if any_reads:
        axes = next(rest)
        draw_lines(axes, result, servers, slru_reads)
        finish(axes, "SLRU misses\n(pages per second)", log)
    if tables:
        axes = next(rest)
        draw_lines(axes, result, tables, lambda step, name: step["tables"][name]["dead_versions"])
        finish(axes, "dead versions", log)
    if "standby" in servers:
        axes = next(rest)
        size, unit = (1e6, "MB") if result["servers"]["standby"]["replay_lag_bytes"] >= 1e6 else (1e3, "kB")
        draw_lines(axes, result, ["standby"], lambda step, name: step["servers"][name]["replay_lag_bytes"] / size)
        finish(axes, f"replay lag ({unit})", log)
    panels[-1].set_xlabel("simulated time (s)")
    panels[-1].set_xlim(0, result["measured_s"] or 1)
    return sheet.finished()


def wait_events(layout: Layout, curve: Part, fills: style.Fills) -> Figure:
    """Average active sessions at each point of one curve, stacked by wait event."""
    server = busiest_server(layout.study.slowest())
    results = [result for result in evenly_chosen(curve.results, MOST_BARS) if server in result["servers"]]
    stacks = largest_waits([active_sessions(result["servers"][server], result["measured_s"]) for result in results])
    sheet = Sheet(f"Active sessions on the {server}: {curve.label or 'simulated'}", "", 1, 1, (10, 3.4))
    axes = sheet.grid[0][0]
    base = [0.0] * len(results)
    for name, heights in stacks.items():
        axes.bar(range(len(results)), heights, bottom=base, label=name, **fills.of(name))
        base = [below + height for below, height in zip(base, heights)]
    axis.name_places(axes, [wording.value(layout.study, layout.x, result["point"][layout.x]) for result in results], 7)
    axes.set_xlabel(layout.x_label())
    finish(axes, "average active sessions", is_stack=True)
    return sheet.finished()
