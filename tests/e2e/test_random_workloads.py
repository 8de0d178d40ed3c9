"""The model's logic against Debian's PostgreSQL, on workloads that nobody wrote by hand."""

from random_workloads import compare, differences

# A row is locked, updated in a subtransaction that aborts, and then updated or read again.
MULTIXACT_SEEDS = (1473, 1549)


def test_200_random_workloads_give_exactly_the_real_servers_counts(xactsim):
    comparisons = compare(xactsim.program, [*range(200), *MULTIXACT_SEEDS], xactsim.folder)

    assert {comparison["scenario"]: differences(comparison) for comparison in filter(differences, comparisons)} == {}
    for count in ["subxids", "overflowed transactions", "multixacts", "subtransaction SLRU accesses"]:
        assert sum(comparison["counts"][count]["real"] > 0 for comparison in comparisons) >= 5, count
