"""The machine model against published measurements: no cell may be further off than results/cells.json records."""

import json

import pytest
from validation import robustness
from validation.cells import Bench, recorded_cells
from validation.data_sets import DATA_SETS
from validation.lockhammer import hammerings, recorded_hammerings

# What another order of random draws may add to one cell's ratio.
SLACK = 1.1
# Every so many cells are run, as all of them would take a quarter of an hour. The strides are prime to the curves'
# lengths, so that every kind of cell has its turn.
STRIDES = {"select-only": 3, "many-indexes": 11, "fast-path-groups": 17, "sysbench-clients": 3, "sysbench-versions": 4,
           "lwlock-numa": 7, "zipfian-update": 4, "snapshot-scalability": 5, "thirteen-and-fourteen": 3,
           "subxid-overflow": 3, "xip-search": 2, "savepoint-writers": 2}


@pytest.mark.parametrize("name", DATA_SETS)
def test_no_cell_is_further_off_than_recorded(name):
    recorded = recorded_cells()[name]
    assert [(cell.series, cell.x, cell.published_tps) for cell in recorded] == [
        (curve.label, *point) for curve in DATA_SETS[name].curves for point in curve.points.items()]
    before = recorded[::-STRIDES.get(name, 1)]
    for old, new in zip(before, Bench(DATA_SETS[name]).again(before), strict=True):
        assert 1 + new.error <= SLACK * (1 + old.error), (old, new)
        assert 1 + new.switch_error <= SLACK * (1 + old.switch_error), (old, new)


def test_no_lockhammer_loop_is_further_off_than_recorded():
    for old, new in zip(recorded_hammerings(), hammerings(), strict=True):
        assert 1 + new.error <= SLACK * (1 + old.error), (old, new)


def costs_set_in(value):
    if not isinstance(value, dict):
        return set()
    own = set(value.get("costs") or ()) | {key.rpartition(".")[2] for key in value if "costs." in key}
    return own.union(*map(costs_set_in, value.values()))


def test_no_built_in_and_no_data_set_sets_a_cost_but_the_speed(root):
    assert costs_set_in({"variants": {"a": {"machine.costs.fsync_ns": 1}}, "machine": {"costs": {"row_ns": 1}}}) == {
        "fsync_ns", "row_ns"}
    for path in root.glob("scenarios/*/scenario.json"):
        assert costs_set_in(json.loads(path.read_text())) <= {"cpu_scale"}, path
    for data_set in DATA_SETS.values():
        assert not any(costs_set_in(curve.settings) for curve in data_set.curves), data_set.name


def test_a_built_in_runs_at_the_speed_that_its_cells_were_scored_at(root):
    for name, cells in recorded_cells().items():
        if (path := root / "scenarios" / name / "scenario.json").exists():
            assert json.loads(path.read_text())["machine"]["costs"]["cpu_scale"] == pytest.approx(
                cells[0].cpu_scale, rel=0.01), name


@pytest.mark.parametrize("scenario", ["subxid-overflow", "lock-manager"])
def test_a_quarter_more_or_less_of_one_cost_moves_throughput_by_less_than_half(scenario):
    ratios = robustness.changes(scenario).values()
    assert 0.5 < min(ratios) < 0.95 and 1.05 < max(ratios) < 1.5
