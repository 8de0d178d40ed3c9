"""Each published data set as curves that a scenario can rebuild, with the inputs that had to be chosen."""

import json
from dataclasses import dataclass, field
from typing import Any, Callable

from . import workloads
from .studies import ROOT

Settings = dict[str, Any]
CLIENTS = "clients.clients.count"


@dataclass(frozen=True)
class Curve:
    label: str
    scenario: str  # A built-in, or one of `workloads`.
    settings: Settings
    points: dict[float, float]  # Published TPS by x.
    # The curve whose first uncontended cell gives cpu_scale, if not this one.
    speed_from: str | None = None
    switches: dict[float, float] = field(default_factory=dict)  # Published context switches for each statement.
    uncontended_x: float | None = None  # By default the least.
    # For prepared statements, the TPS while each is still planned, if that is far lower.
    planning_tps: dict[float, float] = field(default_factory=dict)
    # The warm-up and length of a long, sampled run, if the state that builds up in the source's matters.
    times_s: tuple[int, int] | None = None
    # Where that cell mostly waits for a disk that was not described, it gives fsync_ns instead.
    waits_for_disk: bool = False

    @property
    def writes(self) -> bool:
        """Whether the clients whose throughput is scored do."""
        return any(word in self.scenario for word in ("writers", "update", "insert"))

    @property
    def base_x(self) -> float:
        return min(self.points) if self.uncontended_x is None else self.uncontended_x


@dataclass(frozen=True)
class DataSet:
    name: str
    curves: list[Curve]
    x_key: str = CLIENTS
    group: str = "clients"
    seeds: int = 1
    # Whether a run's length follows from its clients and their pace, or is the scenario's own.
    sized_by_pace: bool = True


def published(name: str) -> Any:
    return json.loads((ROOT / "tests" / "data" / "published" / f"{name}.json").read_text())


def series_of(table: Any) -> dict[str, dict[Any, float]]:
    return {label: {x: y for x, y in zip(table["x"]["values"], values) if y is not None}
            for label, values in table["series"].items()}


def tables_of(name: str) -> dict[str, dict[str, dict[Any, float]]]:
    return {table["name"]: series_of(table) for table in published(name)["tables"]}


def built_in(scenario: str, speed_from: int = 0, duration: str = "", **options: Any) -> DataSet:
    """The points in a built-in scenario's own folder."""
    series = json.loads((ROOT / "scenarios" / scenario / "published.json").read_text())
    length = {"duration": duration} if duration else {}
    curves = [Curve(one["label"], scenario, one["where"] | length, dict(one["points"]), series[speed_from]["label"],
                    uncontended_x=series[speed_from]["fitted"][0]) for one in series]
    return DataSet(scenario, curves, series[0]["x"], series[0]["group"], **options)


def machine(profile: str, cores: int, threads: int, sockets: int, **more: int) -> Settings:
    return {"machine": {"profile": profile, "cores": cores, "threads_per_core": threads, "sockets": sockets, **more}}


VONDRA_MACHINES = {"epyc": machine("epyc", 96, 2, 1), "xeon": machine("xeon-2s", 16, 2, 2)}
CALLAGHAN_MACHINE = machine("epyc", 48, 1, 1, cores_per_cache=6)


def protocol(name: str) -> Settings:
    return {"clients.clients.protocol": name}


def select_only() -> DataSet:
    curves = []
    for host, table in tables_of("vondra-2024-select-only").items():
        for label, points in table.items():
            mode, scale = label.split(", scale ")
            settings = VONDRA_MACHINES[host] | protocol(mode) | {"schema.pgbench_scale": int(scale)}
            curves.append(Curve(f"{host}, {label}", "select-only", settings, points))
    return DataSet("select-only", curves)


def many_indexes() -> DataSet:
    builds: dict[str, Settings] = {
        "master": {}, "locks": {"strategy.fast_path_slots": 1024, "strategy.lock_partitions": 64}}
    curves = []
    tables = tables_of("vondra-2024-many-indexes")
    for name, table in tables.items():
        host, mode = name.removesuffix(" protocol").split(", ")
        for label, points in table.items():
            build, indexes = label.split(", ")
            curves.append(Curve(f"{host}, {mode}, {label}", indexes.replace(" ", "-"),
                                VONDRA_MACHINES[host] | protocol(mode) | builds[build], points,
                                f"{host}, {mode}, master, {indexes}",
                                planning_tps=tables[f"{host}, simple protocol"][label] if mode == "prepared" else {}))
    return DataSet("many-indexes", curves)


def fast_path_groups() -> DataSet:
    curves = []
    for name, table in tables_of("vondra-2024-fast-path-groups").items():
        workload, mode = name.removesuffix(" protocol").split(", ")
        for partitions in (16, 64):
            for groups in table["16 lock partitions, 1 clients"]:
                points: dict[float, float] = {
                    count: table[f"{partitions} lock partitions, {count} clients"][groups] for count in (1, 16, 32)}
                settings = VONDRA_MACHINES["xeon"] | protocol(mode) | {
                    "strategy.fast_path_slots": 16 * max(groups, 1), "strategy.lock_partitions": partitions}
                curves.append(Curve(f"{workload}, {partitions} lock partitions, {groups} groups",
                                    workload.removeprefix("count over ").replace(" ", "-"), settings, points,
                                    f"{workload}, 16 lock partitions, 0 groups"))
    return DataSet("fast-path-groups", curves)


def sysbench_curve(label: str, test: str, settings: Settings, points: dict[float, float], **options: Any) -> Curve:
    never_prepared = protocol("simple") if test == "insert" else {}
    # The source's runs last 5 to 15 minutes, nearly all in the state that is reached after one.
    # Readers and inserters leave nothing for later statements to look up, and one hot row forgets its past at once.
    builds_up = test.startswith("update") and test != "update-one"
    return Curve(label, f"sysbench-{test}", CALLAGHAN_MACHINE | settings | never_prepared, points,
                 times_s=(60, 20) if builds_up else None, **options)


def sysbench_clients() -> DataSet:
    tables = tables_of("callaghan-2024-sysbench-clients")
    return DataSet("sysbench-clients", [
        sysbench_curve(f"{test}, {name}", test, protocol(mode), points,
                       switches=tables[f"{name}: context switches"][test])
        for name, mode in (("prepared", "prepared"), ("not prepared", "simple"))
        for test, points in tables[name].items()])


def sysbench_versions() -> DataSet:
    tables = tables_of("callaghan-2025-sysbench-versions")
    alone = "18.0, a separate run of 300 s a test"
    curves = []
    for test, points in tables[alone].items():
        base = f"{test}, 18.0"
        curves.append(sysbench_curve(base, test, protocol("prepared") | {"postgres.version": 18}, points,
                                     switches=tables[f"{alone}: context switches"][test]))
        for version, tps in tables["40 clients"][test].items():
            settings = protocol("prepared") | {"postgres.version": int(version.split(".")[0])}
            curves.append(sysbench_curve(f"{test}, {version}", test, settings, {40: tps}, speed_from=base,
                                         switches={40: tables["40 clients: context switches"][test][version]}))
    return DataSet("sysbench-versions", curves)


def digoal() -> DataSet:
    settings = machine("xeon-2s-vm", 52, 2, 2) | protocol("prepared") | {
        "schema.pgbench_scale": 1000, "postgres.settings.shared_buffers": "16GB"}
    return DataSet("thirteen-and-fourteen", [
        Curve(label, "select-only", settings | {"postgres.version": int(label.removeprefix("pg"))}, points, "pg14")
        for label, points in series_of(published("digoal-2020-pg13-vs-pg14")).items()])


def sokolov() -> DataSet:
    """The machine is taken to be that of `zipfian-update`, which the same firm ran in the same month."""
    scale = json.loads((ROOT / "scenarios" / "zipfian-update" / "scenario.json").read_text())["machine"]["costs"]
    curves = []
    for name, table in tables_of("sokolov-2017-lwlock-numa").items():
        script, size = name.split(", scale ")
        for build, lock in (("master", "cas"), ("patched", "spinning")):
            settings = machine("xeon-2s", 72, 2, 4) | {
                "machine.costs.cpu_scale": scale["cpu_scale"], "strategy.lwlock": lock,
                "clients.clients.builtin": script, "schema.pgbench_scale": int(size)}
            curves.append(Curve(name if build == "master" else f"{name}, {build}", "writers-of-2017", settings,
                                {x: 1000 * y for x, y in table[build].items()}, name, waits_for_disk=True))
    return DataSet("lwlock-numa", curves, sized_by_pace=False, seeds=3)


def feng(commit: str) -> DataSet:
    """END takes 26 us longer with a flush than without, of which writing is 6."""
    [(mode, table), *_] = tables_of(f"feng-2022-tpcb-{commit}").items()
    settings = machine("xeon-2s", 48, 2, 2) | protocol(mode) | {"machine.costs.fsync_ns": 20_000}
    writers = Curve("tpcb-like", f"feng-writers-{commit}", settings, table["tpcb-like"],
                    times_s=(0, 300) if commit == "async" else None)
    readers = Curve("select-only", "select-only", settings | {
        "postgres.version": 14, "postgres.settings.shared_buffers": "128GB",
        "schema.pgbench_scale": 4000 if commit == "async" else 1000}, table["select-only"])
    return DataSet(f"tpcb-{commit}", [writers, readers])


def vondra_writers() -> DataSet:
    settings = machine("xeon-2s", 44, 2, 2) | {"machine.costs.fsync_ns": 30_000}
    return DataSet("simple-update", [
        Curve(label, "vondra-writers", settings | protocol(label.split(", ")[1]), points)
        for label, points in tables_of("vondra-2024-simple-update")["scale 100"].items() if "update" in label])


def ycsb() -> DataSet:
    """Only the run in memory, as nothing is known of the disk."""
    settings = machine("epyc-vm", 32, 1, 1) | protocol("prepared") | {
        "postgres.version": 18, "postgres.settings.fsync": "off"}
    return DataSet("ycsb", [Curve("tmpfs", "ycsb-update", settings,
                                  tables_of("sparecores-2026-hammerdb-ycsb")["YCSB"]["tmpfs"])])


MAKERS: list[Callable[[], DataSet]] = [
    lambda: built_in("subxid-overflow", duration="100ms", sized_by_pace=False),
    lambda: built_in("savepoint-writers", duration="700ms", sized_by_pace=False),
    lambda: built_in("standby-collapse", sized_by_pace=False),
    lambda: built_in("xip-search", duration="300ms", sized_by_pace=False),
    lambda: built_in("zipfian-update", duration="200ms", sized_by_pace=False, seeds=3),
    lambda: built_in("snapshot-scalability", speed_from=1),
    digoal, select_only, many_indexes, fast_path_groups, sysbench_clients, sysbench_versions, sokolov,
    lambda: feng("sync"), lambda: feng("async"), vondra_writers, ycsb]
DATA_SETS = {data_set.name: data_set for data_set in (make() for make in MAKERS)}
assert all(curve.scenario in workloads.FILES or (ROOT / "scenarios" / curve.scenario).is_dir()
           for data_set in DATA_SETS.values() for curve in data_set.curves)
