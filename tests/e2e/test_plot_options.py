"""Ratios, panels, heat maps, marks and wording, on results whose figures are known."""

import csv
import json
import re
from xml.etree import ElementTree

import pytest
from test_plots import OWN, words_in
from validation.rebuild import write_curves

SCENARIO = {
    "clients": {"a.b": {"builtin": "select-only"}},
    "parameters": {"row_count": 1},
    "duration": "1ms",
    "plot": {"note": "It costs $1 or $2."},
    "sweep": {"row_count": [1, 2], "strategy.subtrans": ["always-set", "csn"]},
}


def sweep(xactsim, *varied, change=lambda results: None):
    """Writes r.jsonl, whose points have 100, 200, 300... TPS and no doubts until `change` has seen them."""
    results = xactsim.jsonl("sweep", xactsim.write("s.json", SCENARIO), *(f"--vary={axis}" for axis in varied))
    for index, result in enumerate(results):
        result.pop("statistics", None)
        result.update(steady=True, verdict="healthy")
        result["groups"]["a.b"]["tps"] = 100 * (index + 1)
    change(results)
    xactsim.write("r.jsonl", "".join(json.dumps(result) + "\n" for result in results))
    return results


def plot(xactsim, *options):
    xactsim("plot", "r.jsonl", "--out", "p.svg", *options)
    return words_in(xactsim.folder / "p.svg")


def spread(mean, half_width):
    figure = {"mean": mean, "low": mean - half_width, "high": mean + half_width}
    return {"seeds": 1, "groups": {"a.b": {"tps": figure, "latency_ms": {"mean": None, "p99": figure}}}}


def test_a_count_is_drawn_per_second_where_each_point_has_found_its_own_length(xactsim):
    def change(results):
        for result, seconds in zip(results, (2, 8), strict=True):
            result["scenario"]["duration"], result["measured_s"] = "auto", seconds
            result["servers"]["primary"]["xids"]["top"] = 136

    sweep(xactsim, "strategy.subtrans=always-set,csn", change=change)
    words = plot(xactsim, "--y", "servers.primary.xids.top")
    assert {"68", "17"} <= set(words) and "per second" in " ".join(words)


def test_a_ratio_is_of_the_means_and_its_band_has_both_errors(xactsim):
    def change(results):
        results[0]["statistics"], results[1]["statistics"] = spread(1000, 30), spread(2500, 100)

    sweep(xactsim, "strategy.subtrans=always-set,csn", change=change)
    words = plot(xactsim, "--ratio-to", "strategy.subtrans=ALWAYS-SET")
    assert {"2.5", "95% interval", OWN, "It costs $1 or $2."} <= set(words)
    assert "relative to always-set" in " ".join(words)
    # The whiskers are the baseline's, which has no length, and one of 3% and 4% together.
    whiskers = ElementTree.parse(xactsim.folder / "p.svg").findall(".//*[@id='LineCollection_1']/*")
    (one, also_one), (low, high) = (map(float, re.findall(r"[\d.]+", path.get("d"))[1::2]) for path in whiskers)
    unit = (one - (low + high) / 2) / 1.5
    assert one == also_one and (low - high) / 2 / unit == pytest.approx(2.5 * 0.05, rel=0.02)
    assert {"1,000", "2,500", "95% interval"} <= set(plot(xactsim, "--y", "p99"))


def test_a_third_key_gets_panels_and_every_key_is_named_in_words(xactsim):
    sweep(xactsim, "clients.a.b.count=1,2,3", "strategy.clog_group_update=false,true", "postgres.version=16,17")
    words = plot(xactsim)
    assert words.count("clients") == 2
    assert {"PostgreSQL 16", "PostgreSQL 17", "clog group update off"} <= set(words)
    assert "clog group update on (PostgreSQL's own)" in " ".join(words)
    assert not re.search(r"clients\.|strategy|postgres\.", " ".join(words))
    assert {"1 client", "2 clients", "3 clients"} <= set(plot(xactsim, "--facet", "clients.a.b.count"))
    assert plot(xactsim, "--facet", "none").count("clients") == 1
    # The third key is the baseline's, whose own panel is left out. The first point is 100 TPS, and the third 300.
    words = plot(xactsim, "--heatmap", "--ratio-to", "strategy.clog_group_update=off")
    assert words.count("clients") == 1 and {"3", "1.4", "1.22", "1.33"} <= set(words)


def test_the_released_value_depends_on_the_version(xactsim):
    for version, own in ((15, "linear"), (17, "simd")):
        sweep(xactsim, "strategy.xip_search=linear,simd", f"postgres.version={version}")
        assert [word for word in plot(xactsim) if "own" in word] == [f"{own} (PostgreSQL's own)"]


def test_unsteady_and_inconclusive_points_are_marked_but_no_others(xactsim):
    def change(results):
        results[1]["steady"], results[2]["verdict"] = False, "inconclusive"
        del results[3]["steady"]

    sweep(xactsim, change=change)
    words = plot(xactsim)
    assert [words.count(word) for word in ("~", "?", "unsteady", "inconclusive", "row count")] == [1] * 5
    for options in (["--heatmap"], ["--x", "strategy.subtrans"]):
        assert {"100", "200 ~", "300 ?", "400", "unsteady", "inconclusive"} <= set(plot(xactsim, *options))
    assert {"2 ~", "3 ?"} <= set(plot(xactsim, "--heatmap", "--ratio-to", "parameters.row_count=1"))
    assert "unsteady" not in plot(xactsim, "--x", "time_s")


def test_zeros_leave_gaps_and_a_warning(xactsim):
    def change(results):
        results[0]["groups"]["a.b"]["tps"], results[3]["groups"]["a.b"]["tps"] = 0, 1e6

    sweep(xactsim, change=change)
    assert "zeros are left out" in xactsim("plot", "r.jsonl", "--log-y", "--out", "p.svg").stderr
    assert {"1,000", "10,000", "100,000"} <= set(words_in(xactsim.folder / "p.svg"))
    assert "baseline is zero" in xactsim("plot", "r.jsonl", "--ratio-to", "row_count=1").stderr


@pytest.mark.parametrize("options, message", [
    ("--ratio-to csn", "expected KEY=VALUE, such as strategy.subtrans=always-set"),
    ("--ratio-to strategy.subtrans=minimized", "Known: always-set, csn"),
    ("--facet seed", '"seed" is not varied. Known: row_count, strategy.subtrans'),
    ("--facet row_count --x parameters.row_count", "both name row_count"),
    ("--heatmap --facet strategy.subtrans", "needs two varied keys")])
def test_bad_use_names_the_cause_and_the_fix(xactsim, options, message):
    sweep(xactsim)
    assert message in xactsim("plot", "r.jsonl", *options.split(), status=2).stderr


def test_one_run_has_a_logarithmic_timeline_but_nothing_to_compare(xactsim):
    xactsim("run", xactsim.write("s.json", SCENARIO), "--out", "out")
    assert "this is one run" in xactsim("plot", "out", "--heatmap", status=2).stderr
    xactsim("plot", "out", "--log-y", "--out", "p.svg")
    assert "It costs $1 or $2." in words_in(xactsim.folder / "p.svg")


def test_the_table_has_the_plotted_figure_and_says_which_points_are_unsteady(xactsim):
    panel = {"path": "servers.primary.snapshots.taken", "label": "snaps", "scale": 2}
    xactsim.write("s.json", SCENARIO | {"plot": {"y": [panel]}})
    results = xactsim.jsonl("sweep", "s.json", "--out", "out")

    def column(name, steady):
        for path, flag in zip(sorted((xactsim.folder / "out/points").iterdir()), steady):
            path.write_text(json.dumps(json.loads(path.read_text()) | {"steady": flag}) + "\n")
        header, *rows = (re.split(r"\s\s+", line.strip()) for line in xactsim("merge", "out").stdout.splitlines())
        return [row[header.index(name)] for row in rows] if name in header else None

    assert column("snaps", []) == [str(2 * result["servers"]["primary"]["snapshots"]["taken"]) for result in results]
    assert column("steady", [True] * 4) is None
    assert column("steady", [True, False]) == ["yes", "no", "yes", "yes"]
    lines = xactsim("merge", "out", "--format", "csv").stdout.splitlines()
    assert [line.split(",")[-1] for line in lines] == ["steady", "true", "false", "true", "true"]


def test_the_csv_of_a_study_has_the_mean_its_interval_and_the_seeds(xactsim):
    results = sweep(xactsim, "row_count=1,2")
    results[1].update(statistics=spread(250, 5), steady=False)
    write_curves(results, xactsim.folder / "c.csv")
    assert list(csv.reader((xactsim.folder / "c.csv").read_text().splitlines())) == [
        ["row_count", "a.b.tps", "a.b.tps_low", "a.b.tps_high", "seeds", "steady"],
        ["1", "100", "", "", "", "true"], ["2", "250", "245", "255", "1", "false"]]


@pytest.mark.parametrize("name, other", [("standby-collapse", "postgres.settings.wal_level=replica"),
                                         ("queue-behind-report", "variant=with no report")])
def test_a_timeline_s_sweep_keeps_each_published_series_with_its_curve(xactsim, name, other):
    def published(*changes):
        xactsim.write("r.jsonl", xactsim("sweep", name, "--set=duration=20ms", "--set=interval=10ms", *changes,
                                         "--format=jsonl").stdout)
        xactsim("report", "r.jsonl")
        return set(re.findall("<summary>(.*?)</summary>", (xactsim.folder / "r.html").read_text()))

    assert published() - published("--set", other) in ({"read off a chart"}, {"behind the report"})
