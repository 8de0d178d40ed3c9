"""The results of a run or a sweep: the keys that they vary, their groups, and what was published for them."""

import json
from typing import Any

Json = Any
TIME = "time_s"
# Sessions in these classes of wait event are idle, not held up.
IDLE_WAITS = ("Client:", "Timeout:PgSleep", "Activity:")
# Changing these leaves a scenario the experiment that its published points came from.
INCIDENTAL_KEYS = {"seed", "duration", "precision", "warmup", "interval", "sampling", "title", "description", "plot",
                   "published", "sweep", "assumptions", "observed", "precision"}
SWITCH_WORDS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}


class StudyError(Exception):
    """The results cannot be drawn as asked."""


def evenly_chosen(items: list[Any], most: int) -> list[Any]:
    """With the first and the last."""
    return items if len(items) <= most else [items[step * (len(items) - 1) // (most - 1)] for step in range(most)]


def short(key: str) -> str:
    return key.removeprefix("parameters.")


def text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def is_number(value: Json) -> bool:
    return isinstance(value, (int, float)) and not isinstance(value, bool)


def meaning(value: Json) -> Json:
    """One spelling for `on` and `true`, or for `8` and `8.0`."""
    word = text(value).strip().lower()
    try:
        return float(word)
    except ValueError:
        return SWITCH_WORDS.get(word, word)


def same(a: Json, b: Json) -> bool:
    return bool(a == b or meaning(a) == meaning(b))


def at_path(tree: Json, path: str) -> Json:
    """None if nothing is there. Names may hold dots themselves."""
    if not isinstance(tree, dict):
        return None
    if path in tree:
        return tree[path]
    found = (at_path(tree[name], path[len(name) + 1:]) for name in tree if path.startswith(name + "."))
    return next((value for value in found if value is not None), None)


def value_of(result: Json, key: str) -> Json:
    """What a key was in this result, whether or not the sweep varied it."""
    for typed, value in result.get("point", {}).items():
        if short(typed) == short(key):
            return value
    scenario = result["scenario"]
    return at_path(scenario if key.split(".")[0] in scenario else scenario.get("parameters"), key)


def is_on_curve(result: Json, series: Json) -> bool:
    return all(same(value_of(result, key), value) for key, value in series.get("where", {}).items())


def active_sessions(server: Json, seconds: float) -> dict[str, float]:
    """Average sessions on a CPU or in each wait event."""
    spent = {"CPU": server.get("cpu_s", 0.0), **server["wait_events"]}
    return {name: value / seconds for name, value in spent.items() if seconds > 0 and not name.startswith(IDLE_WAITS)}


def point_label(result: Json, keys: list[str]) -> str:
    return ", ".join(f"{short(key)}={text(result['point'][key])}" for key in keys)


class Study:
    def __init__(self, results: list[Json], wishes: Json) -> None:
        self.results = results
        self.notes: set[str] = set()
        self.scenario = results[0]["scenario"]
        self.wishes = wishes
        self.title: str = wishes["title"] or self.scenario.get("title") or "Simulated throughput"
        self.hints: Json = self.scenario.get("plot") or {}
        self.keys: list[str] = list(results[0].get("point", {}))
        self._values = {key: list({text(result["point"][key]): result["point"][key] for result in results}.values())
                        for key in self.keys}
        self._numeric = {key for key, values in self._values.items() if all(map(is_number, values))}
        self.groups = self._groups(wishes["group"])

    def has_rate(self, group: str) -> bool:
        return bool(self.scenario["clients"].get(group, {}).get("rate"))

    def values(self, key: str) -> list[Json]:
        """In the order of the sweep, without repeats."""
        return self._values[key]

    def varied_keys(self) -> list[str]:
        return [key for key in self.keys if len(self.values(key)) > 1]

    def is_numeric(self, key: str) -> bool:
        return key in self._numeric

    def key_named(self, typed: str, option: str, *others: str) -> str:
        """The key of the sweep, or the one of `others`, that a user means."""
        known = {short(key): key for key in [*self.keys, *others]}
        if short(typed) in known:
            return known[short(typed)]
        raise StudyError(f"{option}: \"{typed}\" is not varied. Known: {', '.join(known)}")

    def published(self, group: str, x: str, results: list[Json]) -> list[Json]:
        """The published series that belong beside any of these results."""
        kept = []
        for series in self.scenario.get("published") or []:
            if short(series["x"]) != short(x) or (series.get("group") or self.groups[0]) != group:
                continue
            changes = self.changes_from(series, results)
            if [] in changes:
                kept.append(series)
            elif changes:
                fewest = min(changes, key=len)
                self.notes.add(f"published points are left out, as they were measured with another {', '.join(fewest)}")
        return kept

    def changes_from(self, series: Json, results: list[Json]) -> list[list[str]]:
        """For each result on a series' curve, the overrides that make it another experiment than the measured one."""
        own = set(map(short, [series["x"], *series.get("where", {}), *(self.scenario.get("sweep") or {})]))
        return [[short(key) for key in result.get("overrides", {})
                 if short(key) not in own and key.split(".")[0] not in INCIDENTAL_KEYS]
                for result in results if is_on_curve(result, series)]

    def latency_ms(self, result: Json) -> float:
        return float(result["groups"].get(self.groups[0], {}).get("latency_ms", {}).get("mean") or 0)

    def slowest(self) -> Json:
        """By latency: the least TPS is often just the point with fewest clients."""
        return max(self.results, key=self.latency_ms)

    def _groups(self, wanted: str) -> list[str]:
        groups = {name: group for result in self.results for name, group in result["groups"].items()}
        if wanted and wanted not in groups:
            raise StudyError(f"--group: unknown group \"{wanted}\". Known: {', '.join(groups)}")
        if wanted or self.hints.get("group") in groups:
            return [wanted or self.hints["group"]]
        busy = [name for name in groups
                if any(result["groups"].get(name, {}).get("tps") for result in self.results)]
        return [name for name in busy if not groups[name].get("set_up")] or busy or list(groups)
