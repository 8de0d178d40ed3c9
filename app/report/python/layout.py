"""Gives each varied key its role: the x axis, the curves or a heat map's rows, the panels, and the baseline."""

import math
import re
from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

import wording
from measures import UNKNOWN, Estimate, Measure, doubts
from study import TIME, Json, Study, StudyError, evenly_chosen, same, short, text

MOST_CURVES = 40
MOST_FACETS = 12
NO_FACETS = "none"


class Point(NamedTuple):
    x: float  # The key's value, its place among the values, or the middle of a timeline's step.
    width: float
    y: Estimate
    doubts: frozenset[str]


@dataclass
class Part:
    """The results that share the values of some keys: a curve, or a panel."""

    settings: list[str]
    results: list[Json]

    @property
    def label(self) -> str:
        return ", ".join(self.settings)


def spelling(result: Json, keys: list[str]) -> tuple[str, ...]:
    return tuple(text(result["point"][key]) for key in keys)


class Layout:
    def __init__(self, study: Study, as_map: bool = False) -> None:
        self.study = study
        self.as_map = as_map
        wishes = study.wishes
        for option, given in (("--ratio-to", wishes["ratio_to"]), ("--facet", wishes["facets"]), ("--heatmap", as_map)):
            if given and not study.keys:
                raise StudyError(f"{option} compares the points of a sweep, and this is one run; "
                                 "make them with xactsim sweep --vary KEY=A,B --out DIR")
        self.ratio_key, self.ratio_value = self._ratio(wishes["ratio_to"]) if wishes["ratio_to"] else ("", None)
        asked = [study.key_named(typed, "--facet", NO_FACETS) for typed in wishes["facets"]]
        facet_keys = [key for key in dict.fromkeys(asked) if key in study.keys]
        self.x = self._x_key(facet_keys)
        self.is_numeric = self.x == TIME or (study.is_numeric(self.x) and not as_map)
        self._places = {text(value): value if self.is_numeric else place
                        for place, value in enumerate(self.values(self.x))}
        self.curve_keys = [key for key in study.varied_keys() if key != self.x and key not in facet_keys]
        if as_map or not asked:
            facet_keys += self._spare_keys()
            self.curve_keys = [key for key in self.curve_keys if key not in facet_keys]
        if as_map and not self.curve_keys:
            raise StudyError("--heatmap needs two varied keys besides any --facet; vary another in the sweep" +
                             ("" if self.x == TIME else f", or put time along x with --x {TIME}"))
        self.facet_keys = facet_keys
        self._others = [key for key in study.keys if key != self.ratio_key]
        self._baselines = {spelling(result, self._others): result for result in study.results
                           if self.is_baseline(result)}
        # The baseline's own panel would only say 1.
        facets = [part for part in self.split(facet_keys) if not all(map(self.is_baseline, part.results))]
        self.facets = self.at_most(facets, MOST_FACETS, "panels")

    def values(self, key: str) -> list[Json]:
        """Numbers ascend, and others keep the order of the sweep."""
        values = self.study.values(key) if key != TIME else []
        return sorted(values) if self.study.is_numeric(key) else values

    def split(self, keys: list[str]) -> list[Part]:
        alike: dict[tuple[str, ...], list[Json]] = {}
        for result in self.study.results:
            alike.setdefault(spelling(result, keys), []).append(result)
        settings = {(key, text(value)): wording.setting(self.study, key, value)
                    for key in keys for value in self.study.values(key)}
        return [Part([settings[pair] for pair in zip(keys, values)], results) for values, results in alike.items()]

    def at_most(self, parts: list[Part], most: int, noun: str) -> list[Part]:
        if len(parts) > most:
            self.study.notes.add(f"{most} of the {len(parts)} {noun} are drawn")
        return evenly_chosen(parts, most)

    def is_baseline(self, result: Json) -> bool:
        return bool(self.ratio_key) and text(result["point"][self.ratio_key]) == text(self.ratio_value)

    def points(self, curve: Part, facet: Part, measure: Measure) -> list[Point]:
        """What a curve has in one panel, in the order of x."""
        inside = set(map(id, facet.results))
        results = [result for result in curve.results if id(result) in inside]
        if self.x == TIME:
            return self._over_time(results[0], measure) if results else []
        # A line across a missing point could turn a step into a slope.
        gaps = {x: Point(x, 1, UNKNOWN, frozenset()) for x in self._places.values()}
        found = {point.x: point for point in (self._point(result, measure) for result in results)}
        return list((gaps | found).values())

    def is_log(self, measure: Measure) -> bool:
        return bool(measure.log or self.study.wishes["log_y"])

    def x_hints(self) -> Json:
        """The scenario's label and scale were written for its own sweep, not for any --vary."""
        hints = self.study.hints
        own = [hints["x"]] if hints.get("x") else self.study.scenario.get("sweep") or {}
        return hints if short(self.x) in map(short, own) else {}

    def x_label(self) -> str:
        return str(self.x_hints().get("x_label") or wording.key(self.study, self.x))

    def y_label(self, measure: Measure) -> str:
        if not self.ratio_key:
            return measure.label
        without_unit = re.sub(r" \([^()]*\)$", "", measure.label)
        return f"{without_unit}, relative to {wording.setting(self.study, self.ratio_key, self.ratio_value)}"

    def _baseline(self, result: Json) -> Json:
        return self._baselines.get(spelling(result, self._others))

    def _point(self, result: Json, measure: Measure) -> Point:
        point = Point(self._places[text(result["point"][self.x])], 1, measure.of(result), doubts(result))
        if not self.ratio_key:
            return point
        baseline = self._baseline(result)
        if baseline is None:
            return point._replace(y=self._ratio_of(point.y, UNKNOWN))
        if baseline is result:  # Its noise is in the other curves' bands.
            exact = Estimate(*[point.y.mean] * 3)
            return point._replace(y=self._ratio_of(exact, exact))
        return point._replace(y=self._ratio_of(point.y, measure.of(baseline)), doubts=point.doubts | doubts(baseline))

    def _over_time(self, result: Json, measure: Measure) -> list[Point]:
        points = [Point(step["time_s"] - step["length_s"] / 2, step["length_s"], measure.in_step(step), frozenset())
                  for step in result["timeline"]]
        found = doubts(result)
        if self.ratio_key:
            baseline = self._baseline(result) or {"timeline": []}
            found |= doubts(baseline)
            # Two runs may differ in their length and their steps.
            ends = [step["time_s"] for step in baseline["timeline"]]
            bases = [*map(measure.in_step, baseline["timeline"]), UNKNOWN]
            points = [point._replace(y=self._ratio_of(point.y, bases[bisect_left(ends, point.x)])) for point in points]
        # A timeline shows its own trend.
        return points[:-1] + [last._replace(doubts=found - {"unsteady"}) for last in points[-1:]]

    def _ratio_of(self, figure: Estimate, base: Estimate) -> Estimate:
        if not math.isnan(figure.mean) and not base.mean > 0:
            self.study.notes.add("no ratio is drawn where the baseline is zero or missing")
        return figure.over(base)

    def _ratio(self, wish: str) -> tuple[str, Json]:
        study = self.study
        typed, equals, wanted = (part.strip() for part in wish.partition("="))
        if not equals:
            example = (study.varied_keys() or study.keys)[-1]
            raise StudyError(f"--ratio-to {wish}: expected KEY=VALUE, "
                             f"such as {short(example)}={text(study.values(example)[0])}")
        key = study.key_named(typed, "--ratio-to")
        values = study.values(key)
        if len(values) < 2:
            raise StudyError(f"--ratio-to: {typed} has only one value here; sweep it over two or more")
        matches = [value for value in values if text(value) == wanted] or [v for v in values if same(v, wanted)]
        if not matches:
            raise StudyError(f"--ratio-to: no point has {typed}={wanted}. "
                             f"Known: {', '.join(map(text, evenly_chosen(values, 30)))}")
        return key, matches[0]

    def _x_key(self, facet_keys: list[str]) -> str:
        study = self.study
        if study.wishes["x"]:
            x = study.key_named(study.wishes["x"], "--x", TIME)
            if x in facet_keys:
                raise StudyError(f"--x and --facet both name {short(x)}; give one of them another key")
            return x
        free = [key for key in study.varied_keys() or study.keys if key not in facet_keys]
        may_be_time = not self.as_map or len(free) < 2
        for key in free + [TIME] * may_be_time:
            if short(key) == short(study.hints.get("x") or ""):
                return key
        numeric = [key for key in free if study.is_numeric(key)]
        if may_be_time and not numeric and any(series["x"] == TIME for series in study.scenario.get("published") or []):
            return TIME
        return max(numeric or free, key=lambda key: (len(study.values(key)), key != self.ratio_key), default=TIME)

    def _spare_keys(self) -> list[str]:
        """Those beyond two, which get panels. Designs and the baseline stay side by side as curves if they can."""
        def claim(key: str) -> tuple[bool, bool, bool]:
            return (len(self.study.values(key)) > MOST_FACETS, (key == self.ratio_key) != self.as_map,
                    wording.chooses_design(key))

        kept = 2 if self.x == TIME and not self.as_map else 1
        spare = sorted(self.curve_keys, key=claim, reverse=True)[kept:]
        return [key for key in self.curve_keys if key in spare]
