"""The model's logic against Debian's PostgreSQL, on workloads that nobody wrote by hand."""

import pytest
from conftest import long_if
from random_workloads import FIRST_RICH_SEED, compare, differences

# A row is locked, updated in a subtransaction that aborts, and then updated or read again.
MULTIXACT_SEEDS = (1473, 1549, 4798)
# Rows are updated after their only locker has committed.
LONE_LOCKER_SEED = 10_114


@pytest.mark.parametrize("each, least", [long_if(False, 20, 1), long_if(True, 100, 5)])
def test_random_workloads_give_exactly_the_real_servers_counts(xactsim, each, least):
    """`each` plain ones and as many rich ones, of which `least` must have something in each of the main counts."""
    seeds = [*range(each), *range(FIRST_RICH_SEED, FIRST_RICH_SEED + each), *MULTIXACT_SEEDS, LONE_LOCKER_SEED]
    comparisons = compare(xactsim.program, seeds, xactsim.folder)

    assert {comparison["scenario"]: differences(comparison) for comparison in filter(differences, comparisons)} == {}
    for count in ["subxids", "overflowed transactions", "multixacts", "subtransaction SLRU accesses",
                  "shared-table locks of holder"]:
        assert sum(comparison["counts"][count]["real"] > 0 for comparison in comparisons) >= least, count
