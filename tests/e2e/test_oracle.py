"""The counts that real PostgreSQL servers gave, as tests/data/oracle/README.md describes them."""

import json
from pathlib import Path

import pytest

ORACLE = Path(__file__).resolve().parents[1] / "data" / "oracle"
READS = 1000
REPEATS = 20


def cases(name):
    recorded = json.loads((ORACLE / name).read_text())["cases"]
    return [pytest.param(key, case, id=key) for key, case in recorded.items()]


def accesses(server):
    counts = server["slru"]["subtransaction"]
    return counts["blks_hit"] + counts["blks_read"]


def reader_scenario(case, server):
    files = {role: str(ORACLE / path) for role, path in case["files"].items() if path}
    clients = {"holder": {"script": files["holder"], "transactions": 1}}
    if "burner" in files:
        clients["burner"] = {"script": files["burner"], "transactions": 1, "after": "holder"}
    clients["reader"] = {"script": files["reader"], "transactions": READS, "after": list(clients)[-1], "server": server}
    return {"postgres": {"settings": {"wal_level": case.get("wal_level", "replica")}},
            "schema": {"file": files["schema"]}, "parameters": {"id": 0}, "clients": clients}


def by_version(xactsim, scenario, versions):
    path = xactsim.write("scenario.json", scenario)
    results = xactsim.jsonl("sweep", path, "--vary", "postgres.version=" + ",".join(versions), "--jobs", 1)
    return dict(zip(versions, results))


@pytest.mark.parametrize("name, case", cases("visibility.json"))
def test_a_reader_makes_as_many_subtrans_accesses_as_on_a_real_server(xactsim, name, case):
    for version, result in by_version(xactsim, reader_scenario(case, "primary"), list(case["results"])).items():
        assert result["groups"]["reader"]["transactions"] == READS
        assert accesses(result["servers"]["primary"]) == round(case["results"][version]["accesses_per_read"] * READS)


@pytest.mark.parametrize("server", ["primary", "standby"])
@pytest.mark.parametrize("name, case", cases("standby.json"))
def test_a_reader_beside_a_standby_makes_as_many_accesses_as_on_real_servers(xactsim, name, case, server):
    scenario = reader_scenario(case, server) | {"standby": {}}
    result = by_version(xactsim, scenario, ["15"])["15"]
    assert result["groups"]["reader"]["transactions"] == READS
    assert accesses(result["servers"][server]) == round(case["results"]["15"][server]["accesses_per_read"] * READS)


def script_counts(xactsim, name, schema, transactions, versions):
    scenario = {"schema": {"file": str(schema)},
                "clients": {"client": {"script": str(ORACLE / "scripts" / name), "transactions": transactions}}}
    counts = {}
    for version, result in by_version(xactsim, scenario, versions).items():
        assert result["groups"]["client"]["transactions"] == transactions
        assert result["warnings"] == []
        server = result["servers"]["primary"]
        xids = server["xids"]
        counts[version] = {"xids": xids["top"] + xids["sub"], "multixacts": xids["multixacts"],
                           "multixact_members": xids["multixact_members"], "subtrans_accesses": accesses(server),
                           "overflowed": xids["overflowed_transactions"]}
    return counts


@pytest.mark.parametrize("name, case", cases("scripts/expected.json"))
def test_a_drivers_script_uses_the_xids_and_multixacts_that_it_does_on_a_real_server(xactsim, name, case):
    schema, versions = ORACLE / "scripts" / "schema.sql", list(case["results"])
    first = script_counts(xactsim, name, schema, 1, versions)
    total = script_counts(xactsim, name, schema, 1 + REPEATS, versions)
    for version, real in case["results"].items():
        later = {key: total[version][key] - first[version][key] for key in first[version]}
        assert later == {key: REPEATS * real[key] for key in later}


@pytest.mark.parametrize("name, case", cases("scripts/expected.json"))
def test_a_first_run_on_full_pages_has_a_real_servers_counts(xactsim, name, case):
    text = (ORACLE / "scripts" / "schema.sql").read_text()
    schema = xactsim.write("full.sql", text.replace("fillfactor = 50", "fillfactor = 100"))
    for version, counts in script_counts(xactsim, name, schema, 1, list(case["results"])).items():
        real = case["results"][version]["first_run_on_full_pages"]
        assert {key: counts[key] for key in real} == real
