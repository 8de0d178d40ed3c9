"""The model's logic against Debian's PostgreSQL, on workloads that nobody wrote by hand."""

from random_workloads import FIRST_RICH_SEED, compare, differences

# A row is locked, updated in a subtransaction that aborts, and then updated or read again.
MULTIXACT_SEEDS = (1473, 1549, 4798)
# Rows are updated after their only locker has committed.
LONE_LOCKER_SEED = 10_114


def test_200_random_workloads_give_exactly_the_real_servers_counts(xactsim):
    seeds = [*range(100), *range(FIRST_RICH_SEED, FIRST_RICH_SEED + 100), *MULTIXACT_SEEDS, LONE_LOCKER_SEED]
    comparisons = compare(xactsim.program, seeds, xactsim.folder)

    assert {comparison["scenario"]: differences(comparison) for comparison in filter(differences, comparisons)} == {}
    for count in ["subxids", "overflowed transactions", "multixacts", "subtransaction SLRU accesses",
                  "shared-table locks of holder"]:
        assert sum(comparison["counts"][count]["real"] > 0 for comparison in comparisons) >= 5, count
