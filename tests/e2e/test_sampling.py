"""A sampled run gives the answer of full detail, or is not sampled."""

import random

import pytest

POINT = "\\set a random(1, 100000)\nSELECT abalance FROM pgbench_accounts WHERE aid = :a;\n"
UPDATE = "UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :{};\n"
SCRIPTS = {
    "point.sql": POINT,
    "range.sql": "\\set a random(1, 100)\nSELECT sum(abalance) FROM pgbench_accounts WHERE aid BETWEEN :a AND :a + 5;",
    "write.sql": "\\set a random(1, 50)\n" + UPDATE.format("a"),
    "pair.sql": f"\\set a random(1, 30)\n\\set b random(1, 30)\nBEGIN;\n{UPDATE.format('a')}{UPDATE.format('b')}END;\n",
    "batch.sql": f"BEGIN;\n\\repeat 70\n\\set a random(1, 100)\nSAVEPOINT s;\n{UPDATE.format('a')}\\endrepeat\n"
                 "\\sleep :hold ms\nCOMMIT;\n\\sleep :hold ms\n",
    "repeatable.sql": "BEGIN ISOLATION LEVEL REPEATABLE READ;\nSELECT abalance FROM pgbench_accounts WHERE aid = 1;\n"
                      "\\sleep 5 ms\nSELECT 1;\nCOMMIT;\n",
    **{f"{time}.sql": f"/* xactsim: cpu={time} */ SELECT 1;\n" for time in ("200us", "10ms", "1s")},
}


def readers(*scripts, **keys):
    return {"script": list(scripts or ["point.sql"]), "count": 6, "protocol": "prepared", **keys}


def writers(rate=200):
    return {"script": "write.sql", "count": 4, "rate": rate}


# Each with whether it is sampled.
CASES = {
    "even reads": (True, {"clients": {"r": readers("point.sql@9", "200us.sql@1", count=12), "w": writers()}}),
    "slow reads": (True, {"clients": {"r": readers("point.sql@999", "10ms.sql@1", count=8), "w": writers()}}),
    "rare timeout": (False, {"clients": {"r": readers("point.sql@99999", "1s.sql@1", statement_timeout="500ms")}}),
    "periodic overflow": (False, {"parameters": {"hold": 300}, "clients": {
        "r": readers("range.sql"), "batch": {"script": "batch.sql"}, "w": writers()}}),
    "deadlocks": (False, {"postgres": {"settings": {"deadlock_timeout": "100ms"}},
                          "clients": {"r": readers(), "w": {"script": "pair.sql", "count": 8}}}),
    "standby conflict": (False, {"standby": {"settings": {"max_standby_streaming_delay": "1ms"}}, "clients": {
        "r": readers(server="standby"), "q": {"script": "repeatable.sql", "server": "standby", "count": 8},
        "w": writers(1000)}}),
}


def random_mix(seed):
    draw = random.Random(seed)
    slow = draw.choice(["range.sql@300", "200us.sql@50", "200us.sql@1", "10ms.sql@1"])
    clients = {"r": readers("point.sql@1000", slow, count=draw.choice([6, 10])), "w": writers(draw.choice([50, 2000]))}
    if draw.random() < 0.4:
        clients["batch"] = {"script": "batch.sql"}
    if draw.random() < 0.3:
        clients["w"]["lock_timeout"] = "20ms"
    return {"machine": {"cores": draw.choice([4, 32])}, "parameters": {"hold": draw.choice([5, 2000])},
            "clients": clients}


def compare(xactsim, keys):
    for name, text in SCRIPTS.items():
        xactsim.write(name, text)
    scenario = xactsim.write("s.json", keys | {"duration": "10s"})
    quick = xactsim.json("run", scenario)
    if not quick["sampling"]:
        return quick
    whole = xactsim.json("run", scenario, "--no-sampling")
    for name, group in whole["groups"].items():
        seen, intervals = quick["groups"][name], quick["sampling"]["intervals"][name]
        assert seen["failed"] == group["failed"] == 0
        for ours, theirs in zip([seen, *seen["scripts"]], [group, *group["scripts"]], strict=True):
            count = theirs["transactions"]
            assert ours["transactions"] == pytest.approx(count, rel=0.05, abs=max(0.05 * count, 3 * count ** 0.5))
        assert intervals["tps"][0] <= seen["tps"] <= intervals["tps"][1]
        low, high = intervals["p99_ms"]
        assert low / 1.25 <= group["latency_ms"]["p99"] <= high * 1.25
    assert [finding["kind"] for finding in quick["findings"]] == [finding["kind"] for finding in whole["findings"]]
    return quick


@pytest.mark.parametrize("name", CASES)
def test_a_load_is_sampled_only_if_windows_can_hold_it(xactsim, name):
    is_sampled, keys = CASES[name]
    result = compare(xactsim, keys)
    assert bool(result["sampling"]) == is_sampled == ("why_not_sampled" not in result)


@pytest.mark.parametrize("seed", range(6))
def test_a_random_mix_is_right_whether_sampled_or_not(xactsim, seed):
    result = compare(xactsim, random_mix(seed))
    assert result["measured_s"] == 10
