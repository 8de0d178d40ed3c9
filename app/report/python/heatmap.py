"""A sweep as a heat map: one key along x, another along y, and a colour for each figure."""

import math
from typing import Any

from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

import axis
import style
import wording
from layout import Layout, Point
from measures import Measure
from sheet import FacetSheet
from study import TIME

MOST_VECTOR_CELLS = 400
LINE = 0.17  # The height of a line of text, in inches.


def colours(layout: Layout, measure: Measure, means: list[float]) -> ScalarMappable:
    """A ratio's are logarithmic about 1, so that a half and a double are equally strong."""
    positive = [mean for mean in means if mean > 0]
    if layout.ratio_key:
        furthest = max([1.1, *positive, *(1 / mean for mean in positive)])
        return ScalarMappable(LogNorm(1 / furthest, furthest), "PuOr")
    if layout.is_log(measure) and positive:
        return ScalarMappable(LogNorm(min(positive) / 1.05, max(positive) * 1.05), "cividis")
    return ScalarMappable(Normalize(0, max(positive, default=1)), "cividis")


def brief(value: float) -> str:
    for size, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= 0.9995 * size:
            return f"{value / size:.3g}{letter}"
    return f"{value:.{3 if value >= 1 else 2}g}"


def draw_cells(axes: style.Axes, cells: list[tuple[int, Point]], scale: ScalarMappable, room: int) -> None:
    """`room` is how many characters a cell holds. A cell with no figure stays hatched."""
    fills = [scale.to_rgba(max(point.y.mean, scale.norm.vmin)) for _, point in cells]
    corners = [[(point.x + dx * point.width / 2, row + dy / 2) for dx, dy in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
               for row, point in cells]
    axes.add_collection(PolyCollection(corners, facecolors=fills, edgecolors="face", linewidths=0.3,
                                       rasterized=len(cells) > MOST_VECTOR_CELLS))
    axes.patch.set(hatch="///", edgecolor="#bbbbbb")
    axes.grid(False)
    labels = [f"{brief(point.y.mean)} {style.signs(point.doubts)}".strip() for _, point in cells]
    fit = all(len(label) <= room for label in labels)
    for (row, point), label, (red, green, blue, _) in zip(cells, labels, fills):
        if words := label if fit else style.signs(point.doubts):
            axes.text(point.x, row, words, ha="center", va="center", size=8, in_layout=False,
                      color="black" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "white")


def heat_map(layout: Layout, measures: list[Measure]) -> Figure:
    study = layout.study
    [down] = layout.curve_keys
    values = layout.values(down)
    rows = sorted(layout.split([down]), key=lambda part: values.index(part.results[0]["point"][down]))
    sheet = FacetSheet(layout, len(measures), min(max(1 + 0.45 * len(rows), 2.8), 8))
    row_height = (sheet.panel_height - 0.6) / len(rows)
    step = math.ceil(LINE / row_height)
    names = [style.label(wording.value(study, down, value), 20 if row_height > 2 * LINE else 60) for value in values]
    # The rows' names and the colour bar take nothing from the cells.
    sheet.width += 1.8 + axis.CHARACTER * max(len(line) for name in names for line in name.split("\n"))
    inches = sheet.panel_width - 0.2
    drawn: list[Point] = []
    for index, measure in enumerate(measures):
        table = [[(row, point) for row, part in enumerate(rows) for point in layout.points(part, facet, measure)
                  if not math.isnan(point.y.mean)] for facet in layout.facets]
        points = [point for cells in table for _, point in cells]
        scale = colours(layout, measure, [point.y.mean for point in points])
        end = max((point.x + point.width / 2 for point in points), default=1)
        limits = (0, end) if layout.x == TIME else (-0.5, len(layout.values(layout.x)) - 0.5)
        width = inches * min((point.width for point in points), default=1) / (limits[1] - limits[0])
        lines: list[list[Any]] = []
        for (axes, _, starts_row), cells in zip(sheet.panels(index), table):
            draw_cells(axes, cells, scale, int(width / 0.075) if step == 1 else 0)
            axes.set(xlim=limits, ylim=(-0.5, len(rows) - 0.5))
            axes.set_yticks(range(0, len(rows), step), names[::step])
            axes.tick_params(labelleft=starts_row)
            if layout.x != TIME and index == len(measures) - 1:
                axis.name_places(axes, [wording.value(study, layout.x, x) for x in layout.values(layout.x)], inches)
            if starts_row:
                axes.set_ylabel(sheet.y_label(wording.key(study, down)))
                lines.append([])
            lines[-1].append(axes)
        for line in lines:
            bar = sheet.figure.colorbar(scale, ax=line[-1], label=sheet.y_label(layout.y_label(measure)),
                                        format=FuncFormatter(style.number))
            if isinstance(scale.norm, LogNorm):
                axis.tick_logarithms(bar.ax.yaxis, scale.norm.vmin, scale.norm.vmax)
        drawn += points
    return sheet.finished(style.explained_signs([point.doubts for point in drawn]))
