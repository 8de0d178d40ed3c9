"""Says in words what keys and their values stand for."""

import re
from textwrap import shorten

from study import SWITCH_WORDS, TIME, Json, Study, at_path, evenly_chosen, is_number, same, short, text, value_of

OWN = " (PostgreSQL's own)"
# The keys of a scenario whose last name alone would be too terse.
NAMES = {"count": "clients", "rate": "target TPS", "transactions": "transactions per client", "think": "think time",
         "pool": "pooled connections", "start": "start time", "stop": "stop time", "builtin": "built-in script",
         "version": "PostgreSQL version", "conf": "configuration", "profile": "machine profile", "file": "schema",
         "load": "load factor", "warmup": "warm-up", "subtrans": "subtransaction design",
         "xip_search": "snapshot search", "subxact_start": "subtransaction start"}
SPELLINGS = {word.lower(): word for word in
             ("WAL", "SLRU", "CPU", "vCPUs", "CSN", "TPS", "SMT", "CAS", "LWLock", "LWLocks", "MultiXact")}
UNITS = ("ns", "us", "ms", "s", "bytes")


def plain(name: str) -> str:
    """fsync_ns is "fsync (ns)"."""
    *first, last = [SPELLINGS.get(word, word) for word in name.split("_") if word] or [name]
    return " ".join([*first, f"({last})" if first and last in UNITS else last])


def name_and_place(study: Study, key: str) -> tuple[str, str]:
    """Such as "clients", and the group or server that they belong to if there are several."""
    if key != short(key) or key in study.scenario.get("parameters", {}):
        return plain(short(key)), ""
    if key.startswith("standby."):
        name, place = name_and_place(study, key.replace("standby.", "postgres.", 1))
        return name, f"{place} on the standby"
    if found := re.fullmatch(r"postgres\.settings\.(.+)", key):
        return found[1], ""  # A setting is known by its own name.
    if found := re.fullmatch(r"schema\.rows\.(.+)", key):
        return f"rows in {found[1]}", ""
    if found := re.fullmatch(r"clients\.(.+?)\.(parameters\.)?([^.]+)", key):
        name = plain(found[3]) if found[2] else NAMES.get(found[3], plain(found[3]))
        return name, f" ({found[1]})" if len(study.scenario["clients"]) > 1 else ""
    if found := re.search(r"\bstrategy\.(.+)\.(.+)", key):
        return plain(found[2]), f" in {found[1]}"
    last = key.rpartition(".")[2]
    return NAMES.get(last, plain(last)), ""


def key(study: Study, path: str) -> str:
    return "simulated time (s)" if path == TIME else "".join(name_and_place(study, path))


def is_released(study: Study, result: Json, path: str, given: Json) -> bool:
    """Whether a key of `strategy` has the value that PostgreSQL has in the result's version."""
    found = re.fullmatch(r"(?:standby\.)?strategy\.(.+)", path)
    released = study.wishes["released"].get(str(result["scenario"]["postgres"]["version"]))
    if not found or not released or found[1].rpartition(".")[0] not in ("", released["subtrans"]):
        return False
    return at_path(released, found[1]) is not None and same(at_path(released, found[1]), given)


def is_released_variant(study: Study, result: Json, variant: Json) -> bool:
    changes: Json = next((changes for name, changes in study.scenario["variants"].items() if same(name, variant)), {})
    designs = {path: given for path, given in changes.items() if re.match(r"(standby\.)?strategy\b", path)}
    designs.setdefault("strategy.subtrans", value_of(result, "strategy.subtrans"))
    return all(is_released(study, result, path, given) for path, given in designs.items())


def own(study: Study, path: str, given: Json) -> str:
    """What sets PostgreSQL's own design apart from the others that a key chooses."""
    def holds_for(chosen: Json) -> bool:
        # It depends on the version, which another key may vary.
        results = evenly_chosen([result for result in study.results if result["point"][path] == chosen], 12)
        if path == "variant":
            return all(is_released_variant(study, result, chosen) for result in results)
        return all(is_released(study, result, path, chosen) for result in results)

    if not chooses_design(path) or path not in study.keys or not holds_for(given):
        return ""
    return "" if path == "variant" and all(map(holds_for, study.values(path))) else OWN


def chooses_design(path: str) -> bool:
    return path == "variant" or path.startswith(("strategy.", "standby.strategy."))


def spelled(given: Json) -> str:
    if isinstance(given, bool):
        return "on" if given else "off"
    if is_number(given) and abs(given) >= 10_000:
        return f"{given:,}"
    words = "unset" if given is None else text(given)
    return words if len(words) <= 80 else words[:77] + "..."


def counted(count: float, noun: str) -> str:
    return f"{spelled(count)} {noun}{'s' * (count != 1)}"


def value(study: Study, path: str, given: Json) -> str:
    """For a place along an axis that names the key."""
    return spelled(given) + own(study, path, given)


def setting(study: Study, path: str, given: Json) -> str:
    """A key with its value, for a legend or a title."""
    name, place = name_and_place(study, path)
    if path == "variant" or path.endswith("strategy.subtrans"):
        words = spelled(given) + place
    elif path == "postgres.version":
        words = f"PostgreSQL {spelled(given)}"
    elif path.startswith("clients.") and name == "clients" and is_number(given):
        words = counted(given, "client") + place
    else:
        is_switch = given is None or text(given).lower() in SWITCH_WORDS
        words = f"{name}{place} {'' if is_switch else '= '}{spelled(given)}"
    return words + own(study, path, given)


def figure(path: str) -> str:
    """A path into a result, such as servers.primary.xids.sub."""
    names = path.replace("xids.top", "top-level xids").replace("xids.sub", "subxids").split(".")
    owner = f"{names[1]}: " if len(names) > 2 and names[0] in ("servers", "groups", "tables") else ""
    return owner + ", ".join(map(plain, names[2:] if owner else names))


def subtitle(study: Study) -> str:
    """The version, the machine and the overrides, unless the sweep varies them."""
    varied = set(map(short, study.varied_keys()))
    said = varied | {"variants", "published", "plot", "title", "postgres.version"}
    machine = study.scenario["machine"]
    first = study.results[0]
    version = first.get("overrides", {}).get("postgres.version") or study.scenario["postgres"]["version"]
    variants = study.scenario["variants"].values() if "variant" in varied else []
    varied = varied.union(*variants)
    parts = [] if varied & {"postgres", "postgres.version"} else [f"PostgreSQL {version}"]
    if not any(re.match(r"machine(?!\.costs)", path) for path in varied):
        parts += [f"{counted(machine['cores'], 'core')} x {counted(machine['threads_per_core'], 'thread')}",
                  f"profile {machine['profile']}"]
        said |= {"machine.cores", "machine.threads_per_core", "machine.profile"}
    parts += [shorten(setting(study, path, given), 80, placeholder="...")
              for path, given in (first.get("overrides", {}) | first.get("point", {})).items()
              if short(path) not in said and not path.startswith("plot.")]
    return "Simulated: " + ", ".join(parts) if parts else "Simulated"
