"""A figure is of a steady state or says that it is not, and a noisy one is repeated over seeds."""

import json
import math
import statistics

import pytest

QUEUE = ("INSERT INTO jobs (payload) VALUES ('x');\n"
         "DELETE FROM jobs WHERE id = (SELECT id FROM jobs ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED);\n")
JOBS = ("CREATE TABLE jobs (id bigserial PRIMARY KEY, payload text);\n"
        "INSERT INTO jobs (payload) SELECT 'x' FROM generate_series(1, 1000) g;\n")


def queue(xactsim, **keys):
    xactsim.write("queue.sql", QUEUE)
    xactsim.write("schema.sql", JOBS)
    return xactsim.write("s.json", {"schema": {"file": "schema.sql"}, "machine": {"cores": 4},
                                    "postgres": {"settings": {"synchronous_commit": "off"}},
                                    "clients": {"app": {"script": "queue.sql", "count": 2}}} | keys)


def stalls(xactsim, **keys):
    """One pass in `odds` takes as long as a thousand."""
    xactsim.write("a.sql", "\\set us CASE WHEN random(1, :odds) = 2 THEN 100000 ELSE 100 END\n\\sleep :us us\n")
    return xactsim.write("s.json", {"parameters": {"odds": 1}, "clients": {"app": {"script": "a.sql", "count": 2}},
                                    "duration": "2s", "precision": "5%"} | keys)


@pytest.mark.parametrize("duration", ["200ms", "2s", "auto"])
def test_a_queue_that_bloats_is_neither_steady_nor_healthy(xactsim, duration):
    result = xactsim.json("run", queue(xactsim, duration=duration))
    trend = result["groups"]["app"]["trend"]
    assert result["steady"] is False and result["verdict"] != "healthy"
    assert trend["figure"] == "tps" and trend["first_half"] > result["groups"]["app"]["tps"] > trend["second_half"]
    assert "still slowing" in result["warnings"][0]


def test_a_queue_bloats_again_after_vacuum_has_removed_its_first_rows(xactsim):
    result = xactsim.json("run", queue(xactsim, duration="4s"), "--set", "postgres.settings.autovacuum_naptime=2s")
    tps = [step["groups"]["app"]["tps"] for step in result["timeline"]]
    assert result["tables"]["jobs"]["vacuums"] == 1 and tps[4] < tps[6] and tps[9] < 0.97 * tps[6]


def test_what_init_writes_finds_its_own_length_and_gives_the_figures_of_a_longer_run(xactsim):
    xactsim("init")
    scenario = json.loads((xactsim.folder / "scenario.json").read_text())
    assert scenario["duration"] == "auto" and scenario["precision"] == 0.05
    found = xactsim.json("run", ".", "--out", "out")
    assert found["steady"] and found["verdict"] == "healthy" and "trend" not in found["groups"]["web"]
    longer = xactsim.json("run", ".", "--set", f"duration={5 * found['measured_s']}")
    assert found["groups"]["web"]["tps"] == pytest.approx(longer["groups"]["web"]["tps"], rel=0.025)
    assert xactsim.json("run", "out")["groups"] == found["groups"]
    assert "steady: yes, after a warm-up of" in xactsim("run", ".").stdout


def test_a_run_in_which_a_group_starts_is_not_steady_and_in_no_doubt(xactsim):
    readers = {"builtin": "select-only", "count": 2}
    result = xactsim.json("run", xactsim.write("s.json", {"duration": "200ms", "clients": {
        "first": readers, "second": readers | {"start": "100ms"}}}))
    assert (result["steady"], result["verdict"]) == (False, "healthy")
    assert xactsim.json("run", "s.json", "--set", "duration=auto")["steady"]


def test_a_sweep_repeats_just_its_noisy_points(xactsim):
    quiet, noisy = (result["statistics"] for result in xactsim.jsonl("sweep", stalls(xactsim), "--vary", "odds=1,1000"))
    assert quiet["seeds"] == 1 and noisy["seeds"] == 8
    for point in (quiet, noisy):
        tps = point["groups"]["app"]["tps"]
        assert len(tps["values"]) == point["seeds"] and tps["low"] <= tps["mean"] <= tps["high"]
    tps = quiet["groups"]["app"]["tps"]
    assert 1.015 * tps["mean"] < tps["high"] < 1.025 * tps["mean"]


def test_a_noisy_sleeper_beside_a_busy_group_calls_for_no_more_seeds(xactsim):
    busy = json.dumps({"script": xactsim.write("b.sql", "/* xactsim: cpu=200us */ SELECT 1;").name})
    xactsim.write("slow.sql", "\\set ms random(1, 200)\n\\sleep :ms ms\n")
    alone = ("run", stalls(xactsim), "--set", "clients.app.script=slow.sql")
    assert xactsim.json(*alone)["statistics"]["seeds"] == 8
    assert xactsim.json(*alone, "--set", f"clients.busy={busy}")["statistics"]["seeds"] == 1


def test_noisy_seeds_that_happen_to_agree_keep_the_band_of_their_own_batches(xactsim):
    def estimate(seed, seeds):
        result = xactsim.json("run", stalls(xactsim), "--set", "odds=1000", "--set", f"seed={seed}", "--seeds", seeds)
        tps = result["statistics"]["groups"]["app"]["tps"]
        return tps["mean"], tps["high"] - tps["mean"]

    means, margins = zip(*(estimate(seed, 1) for seed in range(1, 121)))
    first = min(range(len(means) - 2), key=lambda at: statistics.stdev(means[at:at + 3]))
    of_seeds = 4.303 * statistics.stdev(means[first:first + 3]) / math.sqrt(3)
    of_batches = math.hypot(*margins[first:first + 3]) / 3

    assert of_seeds < of_batches / 2
    assert estimate(first + 1, 3)[1] == pytest.approx(of_batches, rel=0.02)


def test_seeds_on_the_command_line_take_the_place_of_the_scenarios_precision(xactsim):
    for seeds in (1, 2):
        result = xactsim.json("run", stalls(xactsim), "--set", "odds=1000", "--seeds", seeds)
        assert result["statistics"]["seeds"] == seeds


@pytest.mark.parametrize("typed", [0.05, "0.05", "5%", " 5 % "])
def test_a_precision_is_a_share_or_a_percentage(xactsim, typed):
    result = xactsim.json("run", stalls(xactsim, precision=typed, duration=" Auto"))
    assert (result["scenario"]["precision"], result["scenario"]["duration"]) == (0.05, "auto")


@pytest.mark.parametrize("typed", [5, 0, "100%", "tight"])
def test_any_other_precision_is_refused(xactsim, typed):
    assert 'such as 0.05 or "5%"' in xactsim("run", stalls(xactsim, precision=typed), status=2).stderr


def test_a_stretch_with_far_too_few_transactions_is_followed_by_one_with_enough(xactsim):
    result = xactsim.json("run", "subxid-overflow", "--set", "nsubx=320", "--seeds", 1)
    assert result["steady"] and result["groups"]["readers"]["transactions"] >= 8 * 64
    assert result["measured_s"] >= 2 * result["warmup_s"]
