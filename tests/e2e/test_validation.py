"""The machine model against published measurements.

Errors are held to the fixed limits here, and to those in results/cells.json, which are closer but which scripts/results
rewrites. An error is the larger figure over the smaller, less one.
"""

import functools
import json
import statistics

import pytest
from conftest import long_if, short_of
from validation import robustness
from validation.cells import Bench, error, recorded_cells
from validation.data_sets import DATA_SETS
from validation.lockhammer import ONE_SOCKET, hammerings, recorded_hammerings

# What another order of random draws may add to one cell's ratio.
SLACK = 1.1

IN_STEP = "the clients are in step for part of the time, and then overflow together"
TOO_COLD = "backends that take turns on a core run too cold"

# A data set, a curve, a point on it, and the largest error there. None is a point that gave its curve's speed.
ANCHORS = [
    ("subxid-overflow", "unpatched", 64, 0.05),
    ("subxid-overflow", "unpatched", 80, 0.15),
    ("subxid-overflow", "unpatched", 128, 0.25),
    ("subxid-overflow", "patched", 128, 0.05),
    pytest.param("savepoint-writers", "read off a chart", 65, 0.1,
                 marks=short_of(IN_STEP)),
    ("xip-search", "linear", 1000, 0.4),
    ("xip-search", "sort", 512, 0.1),
    ("xip-search", "hash", 1000, 0.3),
    ("zipfian-update", "PostgreSQL of 2017", 2, 0.35),
    ("snapshot-scalability", "before", 500, 0.6),
    ("snapshot-scalability", "before", 2000, 0.1),
    ("snapshot-scalability", "patched", 500, 0.15),
    pytest.param("thirteen-and-fourteen", "pg13", 208, 0.15,
                 marks=short_of("13 is 22% too fast there")),
    ("thirteen-and-fourteen", "pg14", 208, 0.5),
    ("select-only", "epyc, simple, scale 10", 96, 0.15),
    ("select-only", "epyc, prepared, scale 10", 64, 0.4),
    pytest.param("select-only", "xeon, simple, scale 10", 64, 0.1,
                 marks=short_of(TOO_COLD)),
    ("select-only", "xeon, prepared, scale 1000", 32, 0.1),
    ("many-indexes", "epyc, simple, master, 100 indexes", 224, 0.15),
    ("many-indexes", "epyc, simple, locks, 100 indexes", 96, 0.15),
    ("many-indexes", "xeon, simple, master, 10 indexes", 64, 0.15),
    pytest.param("fast-path-groups", "100 indexes, 16 lock partitions, 0 groups", 32, 0.3,
                 marks=short_of("it is 35% too fast, and moves by as much with the seed")),
    ("fast-path-groups", "100 indexes, 16 lock partitions, 32 groups", 32, 0.15),
    ("sysbench-clients", "point-query, prepared", 40, 0.25),
    ("sysbench-clients", "update-nonindex, prepared", 20, 0.1),
    ("sysbench-clients", "update-one, prepared", 10, 0.6),
    ("sysbench-clients", "insert, prepared", 40, 0.3),
    ("sysbench-versions", "point-query, 12.22", 40, 0.1),
    ("sysbench-versions", "update-zipf, 17.7", 40, 0.4),
    ("lwlock-numa", "simple-update, scale 300, patched", 434, 0.4),
    ("tpcb-sync", "tpcb-like", 32, 0.25),
    pytest.param("lwlock-numa", "simple-update, scale 300", 150, 0.1,
                 marks=short_of("a flusher takes too long to wake the others")),
]

# The largest median error over the cells that take a model, and the largest error of any cell.
LIMITS = {
    "subxid-overflow": (0.15, 0.45), "savepoint-writers": (0.1, 0.25), "standby-collapse": (0.5, 0.8),
    "xip-search": (0.2, 0.4), "zipfian-update": (0.4, 1.0), "snapshot-scalability": (0.15, 0.7),
    "thirteen-and-fourteen": (0.5, 0.85), "select-only": (0.15, 0.4), "many-indexes": (0.12, 0.8),
    "fast-path-groups": (0.15, 0.8), "sysbench-clients": (0.2, 0.7), "sysbench-versions": (0.4, 1.0),
    "lwlock-numa": (0.3, 1.55), "tpcb-sync": (0.5, 1.0), "tpcb-async": (0.3, 1.35), "simple-update": (0.4, 0.85),
    "ycsb": (1.25, 1.45),
}
BEYOND_LIMITS = {
    "savepoint-writers": IN_STEP,
    "select-only": TOO_COLD,
    "thirteen-and-fourteen": "taking turns on a core costs too little, so 14 is 1.86 times too fast at 5,000",
}
BEYOND_TWICE = {
    "lwlock-numa": "tpcb-like does not collapse on four sockets",
    "tpcb-async": "writers do not fall enough once they outnumber the cores",
    "ycsb": "32 writers on 32 cores are twice too fast",
}


def each_data_set(shortfalls):
    return pytest.mark.parametrize("name", [
        pytest.param(name, marks=short_of(shortfalls[name])) if name in shortfalls else name for name in DATA_SETS])


@functools.cache
def cells_now(name):
    return Bench(DATA_SETS[name]).again(recorded_cells()[name])


def median_error(cells):
    return statistics.median(cell.error for cell in cells if cell.takes_a_model)


def check_against_record(old, new):
    assert 1 + new.error <= SLACK * (1 + old.error), (old, new)
    assert 1 + new.switch_error <= SLACK * (1 + old.switch_error), (old, new)


@pytest.mark.parametrize("name", DATA_SETS)
def test_the_record_has_every_published_point(name):
    assert [(cell.series, cell.x, cell.published_tps) for cell in recorded_cells()[name]] == [
        (curve.label, *point) for curve in DATA_SETS[name].curves for point in curve.points.items()]


@pytest.mark.parametrize("name, curve, x, limit", ANCHORS)
def test_an_anchor_is_near_its_published_figure(name, curve, x, limit):
    [old] = (cell for cell in recorded_cells()[name] if (cell.series, cell.x) == (curve, x))
    [new] = Bench(DATA_SETS[name]).again([old])
    assert new.error <= limit and not new.gives_speed, new
    check_against_record(old, new)


@pytest.mark.parametrize("name, readers, limit", [
    pytest.param("snapshot-scalability", 500, 0.5, marks=short_of("14 gains 1.57 times, and Freund measured 2.37")),
    ("thirteen-and-fourteen", 512, 0.8),
    pytest.param("thirteen-and-fourteen", 512, 0.15, marks=short_of("14 gains 1.74 times, and digoal measured 1.07")),
])
def test_14_gains_over_13_what_was_published(name, readers, limit):
    old, new = Bench(DATA_SETS[name]).again(cell for cell in recorded_cells()[name] if cell.x == readers)
    assert error(new.simulated_tps / old.simulated_tps, new.published_tps / old.published_tps) <= limit


@pytest.mark.long
@pytest.mark.parametrize("name", DATA_SETS)
def test_a_data_set_keeps_to_the_record(name):
    for old, new in zip(recorded_cells()[name], cells_now(name), strict=True):
        check_against_record(old, new)


@pytest.mark.long
@each_data_set(BEYOND_LIMITS)
def test_a_data_set_keeps_to_its_limits(name):
    median, worst = LIMITS[name]
    assert median_error(cells_now(name)) <= median and max(cell.error for cell in cells_now(name)) <= worst


@pytest.mark.long
@short_of("it is 15.6%")
def test_the_median_error_of_all_data_sets_is_at_most_15_percent():
    assert median_error(cell for name in DATA_SETS for cell in cells_now(name)) <= 0.15


@pytest.mark.long
@each_data_set(BEYOND_TWICE)
def test_no_cell_is_off_by_more_than_a_factor_of_two(name):
    assert max(cell.error for cell in cells_now(name)) <= 1


@pytest.mark.long
@pytest.mark.parametrize("name, share, least", [
    ("subxid-overflow", 0.05, 26),
    ("subxid-overflow", 0.25, 33),
    pytest.param("subxid-overflow", 0.05, 32, marks=short_of("the 8 cells past the cliff are 9% or more too slow")),
    pytest.param("subxid-overflow", 0.25, 34, marks=short_of("the cell at 72 subxids is 28% too slow")),
    *(pytest.param("snapshot-scalability", 0.15, least, marks=short_of("only 21 of 36 are: 13 is up to 65% too fast"))
      for least in (24, 30)),
])
def test_enough_cells_are_within_a_share_of_the_published_figure(name, share, least):
    assert sum(abs(cell.simulated_tps / cell.published_tps - 1) <= share for cell in cells_now(name)) >= least


def test_lockhammer_keeps_to_its_limits_and_to_the_record():
    loops = hammerings()
    for old, new in zip(recorded_hammerings(), loops, strict=True):
        assert new.error <= (0.4 if new.host in ONE_SOCKET else 0.9), new
        assert 1 + new.error <= SLACK * (1 + old.error), (old, new)
    assert statistics.median(loop.error for loop in loops if loop.host in ONE_SOCKET) <= 0.05


def costs_set_in(value):
    if not isinstance(value, dict):
        return set()
    own = set(value.get("costs") or ()) | {key.rpartition(".")[2] for key in value if "costs." in key}
    return own.union(*map(costs_set_in, value.values()))


def test_no_built_in_and_no_data_set_sets_a_cost_but_the_speeds(root):
    assert costs_set_in({"variants": {"a": {"machine.costs.fsync_ns": 1}}, "machine": {"costs": {"row_ns": 1}}}) == {
        "fsync_ns", "row_ns"}
    for path in root.glob("scenarios/*/scenario.json"):
        assert costs_set_in(json.loads(path.read_text())) <= {"cpu_scale"}, path
    for data_set in DATA_SETS.values():
        for curve in data_set.curves:
            # A machine has its own disk. One of these two is matched to a point, and the other may be given.
            assert costs_set_in(curve.settings) <= {"cpu_scale" if curve.waits_for_disk else "fsync_ns"}, data_set.name


def test_a_built_in_runs_at_the_speed_that_its_cells_were_scored_at(root):
    for name, cells in recorded_cells().items():
        if (path := root / "scenarios" / name / "scenario.json").exists():
            assert json.loads(path.read_text())["machine"]["costs"]["cpu_scale"] == pytest.approx(
                cells[0].matched, rel=0.01), name


@pytest.mark.parametrize("scenario", [long_if(False, "subxid-overflow"), long_if(True, "lock-manager")])
def test_a_quarter_more_or_less_of_one_cost_moves_throughput_by_less_than_half(scenario):
    ratios = robustness.changes(scenario).values()
    assert 0.5 < min(ratios) < 0.95 and 1.05 < max(ratios) < 1.5
