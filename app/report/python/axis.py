"""The scales, limits and ticks of axes."""

import math
from typing import Any

from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

import style

CHARACTER = 0.088  # The width of one in a tick's label, in inches.
MOST_TICKED_VALUES = 20


def legible(values: list[float], log: bool, inches: float) -> list[float]:
    """The values whose labels keep clear of one another, with the rounder ones first."""
    place = {value: math.log(value) if log else value for value in values}
    span = max(place.values()) - min(place.values())

    def is_clear(a: float, b: float) -> bool:
        needed = CHARACTER * (len(style.number(a) + style.number(b)) / 2 + 1)
        return abs(place[a] - place[b]) * inches >= needed * span

    ticks: list[float] = []
    for value in sorted(values, key=lambda value: -math.gcd(int(value), 10**20) if value == int(value) else 0):
        if all(is_clear(value, tick) for tick in ticks):
            ticks.append(value)
    return sorted(ticks)


def scale_x(axes: style.Axes, values: list[float], log: bool | None, inches: float) -> None:
    """`values` ascend. Unless `log` says, the axis is logarithmic if most of them would crowd its start."""
    log = values[0] > 0 and (values[-1] >= 6 * values[len(values) // 2] >= 24 * values[0] if log is None else log)
    if log:
        axes.set_xscale("log")
        axes.xaxis.set_minor_formatter(NullFormatter())
    if len(values) <= MOST_TICKED_VALUES:
        axes.set_xticks(legible(values, log, inches))
        axes.set_xticks([], minor=True)
    elif not log:
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=all(value == int(value) for value in values),
                                                 steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(style.number))


def name_places(axes: style.Axes, names: list[str], inches: float) -> None:
    """Labels 0, 1, 2... along x. Crowded names are wrapped, thinned out if they are short, or else slanted."""
    room = inches / max(len(names), 1) / CHARACTER
    longest = max(map(len, names), default=0)
    if longest < 4 * room and all(len(word) + 1 <= room for name in names for word in name.split()):
        axes.set_xticks(range(len(names)), [style.label(name, int(room) - 1, 6) for name in names])
    elif longest <= 7 and len(names) > MOST_TICKED_VALUES:
        step = math.ceil((longest + 1) / room)
        axes.set_xticks(range(0, len(names), step), names[::step])
    else:
        step = math.ceil(3 / room)
        width, lines = (20, 2) if room > 5 else (40, 1)
        axes.set_xticks(range(0, len(names), step), [style.label(name, width, lines) for name in names[::step]],
                        rotation=50, ha="right", va="center", rotation_mode="anchor")


def tick_logarithms(axis: Any, low: float, high: float) -> None:
    if high < 4 * low:
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    elif high < 1000 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(style.number))
    axis.set_minor_formatter(NullFormatter())


def scale_y(axes: style.Axes, values: list[float], log: bool, from_zero: bool = True) -> None:
    """Makes room for the values. It stays linear if none of them has a logarithm."""
    values = [value for value in values if math.isfinite(value)]
    positive = [value for value in values if value > 0]
    low, high = min(values, default=0), max(values, default=0)
    if log and positive:
        room = max((high / min(positive)) ** 0.1, 1.1)
        axes.set_yscale("log", nonpositive="mask")
        axes.set_ylim(min(positive) / room, high * room)
        tick_logarithms(axes.yaxis, *axes.get_ylim())
        return
    room = max(high - low, 0.5) / 10
    axes.set_ylim((0, high * 1.1 or 1) if from_zero else (max(low - room, 0), high + room))
    axes.yaxis.set_major_formatter(FuncFormatter(style.number))
