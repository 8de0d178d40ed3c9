"""A figure's frame: the title above a grid of panels, a legend beside it, and captions below."""

import textwrap
from typing import Any, Iterator

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import style
import wording
from layout import Layout, Part
from study import Json

MARGIN = 0.1  # In inches, like every length here.
MOST_LEGEND_ROWS = 22


class Sheet:
    def __init__(self, title: str, subtitle: str, rows: int, columns: int, panel: tuple[float, float]) -> None:
        self.title, self.subtitle = title, subtitle
        self.captions: list[str | None] = []
        self.panel_width, self.panel_height = panel
        self.width, self.height = columns * panel[0], 0.25 + rows * panel[1]
        self.figure = Figure(layout="constrained")
        self.grid = self.figure.subplots(rows, columns, sharex=True, squeeze=False)

    def credit(self, published: list[Json]) -> None:
        credits = "; ".join(dict.fromkeys(series["credit"] for series in published if series.get("credit")))
        self.captions.append(credits and f"Published points: {credits}")

    def finished(self, legend: dict[str, Any] | None = None) -> Figure:
        """Grows the figure around its panels, so that no amount of text squeezes them."""
        renderer = FigureCanvasAgg(self.figure).get_renderer()
        ticks = sum(max((label.get_window_extent(renderer).height for label in axes.get_xticklabels()), default=0)
                    for axes in self.grid[:, 0])
        height = self.height + ticks / self.figure.dpi
        beside = 0.0
        if legend:
            box = self.figure.legend(legend.values(), legend, loc="upper left", borderaxespad=0,
                                     ncols=1 + (len(legend) - 1) // MOST_LEGEND_ROWS)
            extent = box.get_window_extent(renderer)
            beside, height = extent.width / self.figure.dpi + MARGIN, max(height, extent.height / self.figure.dpi)
        whole = max(self.width + beside, 8)

        def write(words: str, size: float, bottom: float, **look: Any) -> float:
            lines = textwrap.wrap(words, int(whole * 72 / size / (0.68 if "weight" in look else 0.57)), max_lines=4)
            self.figure.text(MARGIN, bottom, "\n".join(lines), size=size, va="bottom",
                             transform=self.figure.dpi_scale_trans, **look)
            return bottom + len(lines) * size * 1.25 / 72 + 0.04 * bool(lines)

        below = MARGIN / 2
        for caption in reversed(self.captions):
            below = write(caption, 8.5, below) if caption else below
        above = write(self.subtitle, 9, below + height + MARGIN / 2, color="#444444")
        top = write(self.title, 12, above, weight="bold") + MARGIN / 2
        self.figure.set_size_inches(whole, top)
        self.figure.get_layout_engine().set(rect=(0, below / top, 1 - beside / whole, height / top))
        if legend:
            box.set_bbox_to_anchor((1 - beside / whole, (below + height) / top))
        self.figure.align_ylabels()
        return self.figure


class FacetSheet(Sheet):
    """Each facet is a stack of panels, one for each measure. The stacks stand side by side, and wrap."""

    def __init__(self, layout: Layout, measures: int, panel_height: float) -> None:
        self.layout, self.measures = layout, measures
        count = len(layout.facets)
        self.columns = 2 if count == 4 else min(count, 3)
        blocks = -(-count // self.columns)
        super().__init__(layout.study.title, wording.subtitle(layout.study), blocks * measures, self.columns,
                         ((8.2, 4.6, 3.6)[self.columns - 1], panel_height))
        self.captions.append(layout.study.hints.get("note"))
        for place in range(count, blocks * self.columns):
            for axes in self._stack(place):
                axes.remove()
        for place, facet in enumerate(layout.facets):
            stack = self._stack(place)
            stack[0].set_title(
                "\n".join(style.label(part, int(10 * self.panel_width)) for part in facet.settings), size=10)
            stack[-1].set_xlabel(style.label(layout.x_label(), int(11 * self.panel_width)))
            stack[-1].tick_params(labelbottom=True)

    def panels(self, measure: int) -> Iterator[tuple[style.Axes, Part, bool]]:
        """With each panel's facet, and whether it starts a row."""
        for place, facet in enumerate(self.layout.facets):
            yield self._stack(place)[measure], facet, place % self.columns == 0

    def y_label(self, words: str) -> str:
        return style.label(words, int(12.5 * self.panel_height))

    def legend(self) -> dict[str, Any]:
        """Each entry of the panels once."""
        return {label: handle for axes in self.figure.axes for handle, label in zip(*axes.get_legend_handles_labels())}

    def _stack(self, place: int) -> Any:
        block, column = divmod(place, self.columns)
        return self.grid[block * self.measures:(block + 1) * self.measures, column]
