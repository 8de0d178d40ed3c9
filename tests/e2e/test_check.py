"""`xactsim check` passes the right designs and catches the two known bugs."""

import pytest

RANDOM = ("check", "exception-loop", "--workload", "random")


@pytest.mark.parametrize("design", ["always-set", "minimized", "hash-based", "csn"])
def test_every_design_passes_random_workloads(xactsim, design):
    report = xactsim.json(*RANDOM, "--seeds", 12, "--snapshots", 4000, "--set", f"strategy.subtrans={design}")
    assert report["passed"]
    assert min(report["visibility_answers"], report["row_claims"], report["row_waits"]) > 100


@pytest.mark.parametrize("setting", ["strategy.lwlock=fair", "strategy.max_cached_subxids=2", "postgres.version=13",
                                     "standby.strategy.subtrans=csn"])
def test_the_other_switches_pass_too(xactsim, setting):
    assert xactsim.json(*RANDOM, "--seeds", 4, "--snapshots", 4000, "--set", setting)["passed"]


@pytest.mark.parametrize("design, bug", [("minimized", "search_subxip"), ("csn", "clog_first")])
def test_a_known_bug_is_caught_and_its_seed_replays_it(xactsim, design, bug):
    buggy = (*RANDOM, "--set", f"strategy.subtrans={design}", "--set", f"strategy.{design}.{bug}=false")
    violation = xactsim.json(*buggy, "--seeds", 12, status=1)["violation"]
    assert 3 <= len(violation["history"]) <= 12
    replay = xactsim(*buggy, "--seed", violation["seed"], status=1).stdout
    assert "\n".join(violation["history"]) in replay
