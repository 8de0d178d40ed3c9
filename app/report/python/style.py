"""How every figure looks. Dashes, markers and hatching tell series apart, so colour is never needed."""

import io
import textwrap
import warnings
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

Axes = Any
# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ["#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555"]
DASHES = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1))]
MARKERS = ["o", "s", "^", "D", "v", "p", "<", ">"]
PUBLISHED_MARKERS = ["x", "+", "1", ".", "2", "*", "3", "4"]
HATCHES = ["", "////", "....", "\\\\\\\\", "xxxx", "----", "||||", "oo", "++", "**"]
MOST_MARKERS = 40
SIGNS = {"unsteady": "~", "inconclusive": "?"}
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
        "legend.handlelength": 3.5,
        "legend.labelspacing": 0.8,
    })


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


def label(name: str, width: int = 36, most_lines: int = 4) -> str:
    """matplotlib leaves out of the legend any label that starts with an underscore."""
    lines = textwrap.fill(name, max(width, 3), max_lines=most_lines, placeholder="...", break_on_hyphens=False)
    return (" " if name.startswith("_") else "") + lines


def signs(doubts: frozenset[str]) -> str:
    return "".join(sign for doubt, sign in SIGNS.items() if doubt in doubts)


def explained_signs(doubts: list[frozenset[str]]) -> dict[str, Line2D]:
    """A legend's entries for the signs of these points."""
    def handle(sign: str) -> Line2D:
        shape = TextPath((0, 0), sign)
        centred = shape.transformed(Affine2D().translate(*-shape.get_extents().get_points().mean(axis=0)))
        return Line2D([], [], linestyle="none", color="black", marker=centred, markersize=8, markeredgewidth=0.4)

    return {doubt: handle(sign) for doubt, sign in SIGNS.items() if any(doubt in some for some in doubts)}


def interval(is_band: bool) -> dict[str, Any]:
    """A legend's entry for bands, or else for the whiskers of bars."""
    whisker = Line2D([], [], linestyle="none", color="black", marker="|", markersize=12, markeredgewidth=1.2)
    return {"95% interval": Patch(color="grey", alpha=0.2, linewidth=0) if is_band else whisker}


def published(axes: Axes, all_series: list[Any], among: list[Any]) -> None:
    """Black and unjoined, and on a grey disc if fitted to. A series' place `among` the figure's gives its marker."""
    fitted: list[list[float]] = []
    for series in all_series:
        name = series["label"] if "published" in series["label"].lower() else f"published: {series['label']}"
        axes.plot(*zip(*series["points"]), linestyle="none", color="black", markersize=7, markeredgewidth=1.3,
                  marker=PUBLISHED_MARKERS[among.index(series) % len(PUBLISHED_MARKERS)], label=label(name), zorder=5)
        fitted += [point for point in series["points"] if point[0] in series.get("fitted", [])]
    if fitted:
        axes.plot(*zip(*fitted), linestyle="none", color="#c8c8c8", marker="o", markersize=21, markeredgewidth=0,
                  zorder=1.8, label="used for fitting")


def render(figure: Figure, kind: str) -> bytes:
    """Leaves the date out, so that the same results give the same bytes."""
    output = io.BytesIO()
    metadata = {"svg": {"Date": None, "Creator": MAKER}, "pdf": {"CreationDate": None, "Creator": MAKER},
                "png": {"Software": MAKER}}[kind]
    figure.savefig(output, format=kind, dpi=120, metadata=metadata)
    return output.getvalue()
