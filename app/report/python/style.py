"""How every figure looks. Dashes, markers and hatching tell series apart, so colour is never needed."""

import io
import textwrap
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

Axes = Any
# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ["#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]
DASHES = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1))]
MARKERS = ["o", "s", "^", "D", "v", "p", "<", ">"]
PUBLISHED_MARKERS = ["x", "+", "1", ".", "2", "*", "3", "4"]
HATCHES = ["", "////", "....", "\\\\\\\\", "xxxx", "----", "||||", "oo", "++", "**"]
MOST_MARKERS = 40
MAKER = "xactsim"  # By this, xactsim knows a plot that it may replace.


def use() -> None:
    warnings.filterwarnings("ignore", message="Glyph .* missing")
    matplotlib.rcParams.update({
        "text.parse_math": False,  # A name may hold a dollar sign.
        "svg.fonttype": "none",
        "svg.hashsalt": "xactsim",
        "font.size": 10,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "#e4e4e4",
        "hatch.linewidth": 0.5,
        "legend.frameon": False,
        "legend.fontsize": 9,
    })


def panels(count: int, title: str, height: float, subtitle: str = "") -> tuple[Figure, list[Axes]]:
    """A column of panels that share their x axis."""
    figure = Figure(figsize=(10, 0.8 + count * height), layout="constrained")
    figure.suptitle(textwrap.fill(title, 95), x=0.01, ha="left", fontweight="bold")
    column = list(figure.subplots(count, 1, sharex=True, squeeze=False)[:, 0])
    column[0].set_title(textwrap.fill(subtitle, 110, max_lines=3), loc="left", fontsize=9, color="#444444")
    return figure, column


def line(index: int, count: int, points: int) -> dict[str, Any]:
    """Later curves are thinner and have smaller open markers, so curves that coincide nest and all stay visible."""
    behind = (count - 1 - index) / max(count - 1, 3)
    return {
        "color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)],
        "linewidth": 1.3 + 1.2 * behind, "marker": MARKERS[index % len(MARKERS)], "markersize": 5 + 8 * behind,
        "markerfacecolor": "none", "markevery": 1 + points // MOST_MARKERS,
    }


def fill(index: int) -> dict[str, Any]:
    return {"facecolor": COLOURS[(index + 2) % len(COLOURS)] + "99", "hatch": HATCHES[index % len(HATCHES)],
            "edgecolor": "#222222", "linewidth": 0.4}


class Fills:
    """Gives a wait event the same look in every panel."""

    def __init__(self) -> None:
        self.indexes = {"CPU": 0}

    def of(self, name: str) -> dict[str, Any]:
        return fill(self.indexes.setdefault(name, len(self.indexes)))


def number(value: float, _position: int = 0) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def finish(axes: Axes, y_label: str, reverse_legend: bool = False) -> None:
    """Starts y at zero and puts the legend beside the data."""
    axes.set_ylabel(y_label)
    axes.set_ylim(0, max(axes.dataLim.y1, 0) * 1.08 or 1)
    axes.yaxis.set_major_formatter(FuncFormatter(number))
    handles, labels = axes.get_legend_handles_labels()
    if handles:
        order = -1 if reverse_legend else 1
        axes.legend(handles[::order], labels[::order], loc="upper left", bbox_to_anchor=(1.01, 1), handlelength=3.5,
                    labelspacing=0.8, ncols=1 + len(handles) // 20)


def label(name: str) -> str:
    """matplotlib leaves out of the legend any label that starts with an underscore."""
    return (" " if name.startswith("_") else "") + textwrap.fill(name, 34, max_lines=4)


def published(axes: Axes, all_series: list[Any]) -> None:
    """Published points are black and unjoined; those that the model was fitted to lie on a grey disc."""
    fitted: list[list[float]] = []
    for index, series in enumerate(all_series):
        name = series["label"] if "published" in series["label"].lower() else f"published: {series['label']}"
        axes.plot(*zip(*series["points"]), linestyle="none", color="black", markersize=7, markeredgewidth=1.3,
                  marker=PUBLISHED_MARKERS[index % len(PUBLISHED_MARKERS)], label=label(name), zorder=5)
        fitted += [point for point in series["points"] if point[0] in series.get("fitted", [])]
    if fitted:
        axes.plot(*zip(*fitted), linestyle="none", color="#c8c8c8", marker="o", markersize=21, markeredgewidth=0,
                  zorder=1.8, label="used for fitting")
    credits = "; ".join(dict.fromkeys(series["credit"] for series in all_series if series.get("credit")))
    if credits:
        axes.figure.supxlabel(textwrap.fill(f"Published points: {credits}", 160), x=0.01, ha="left", fontsize=8)


def render(figure: Figure, kind: str) -> bytes:
    """Leaves the date out, so that the same results give the same bytes."""
    output = io.BytesIO()
    metadata = {"svg": {"Date": None, "Creator": MAKER}, "pdf": {"CreationDate": None, "Creator": MAKER},
                "png": {"Software": MAKER}}[kind]
    figure.savefig(output, format=kind, dpi=120, metadata=metadata)
    return output.getvalue()
