#include "xactsim/app/live/server/xid_census.hpp"

#include <doctest/doctest.h>

namespace {

using xactsim::app::live::count_xids;

constexpr std::uint32_t kTopXid = 1000;

/// pg_subtrans for one transaction with that many savepoints, side by side.
std::vector<std::uint32_t> sibling_parents(std::size_t subxids) {
  std::vector<std::uint32_t> parents(1 + subxids, kTopXid);
  parents.front() = 0;
  return parents;
}

}  // namespace

TEST_CASE("a real transaction overflows with its 65th live subxid") {
  CHECK(count_xids(kTopXid, sibling_parents(64), {}, kTopXid).overflowed == 0);
  const auto census = count_xids(kTopXid, sibling_parents(65), {}, kTopXid);
  CHECK(census.top == 1);
  CHECK(census.sub == 65);
  CHECK(census.overflowed == 1);
}

TEST_CASE("a subxid that was rolled back makes room for later ones, and not for itself") {
  CHECK(count_xids(kTopXid, sibling_parents(65), {kTopXid + 1}, kTopXid).overflowed == 0);
  CHECK(count_xids(kTopXid, sibling_parents(65), {kTopXid + 65}, kTopXid).overflowed == 1);
}

TEST_CASE("rolling back a savepoint frees the subxids that were released into it") {
  std::vector<std::uint32_t> parents = sibling_parents(66);
  parents[2] = kTopXid + 1;
  CHECK(count_xids(kTopXid, parents, {kTopXid + 1}, kTopXid).overflowed == 0);
  CHECK(count_xids(kTopXid, parents, {kTopXid + 2}, kTopXid).overflowed == 1);
}

TEST_CASE("an overflow during set-up is not counted again when its transaction goes on") {
  const auto census = count_xids(kTopXid, sibling_parents(70), {}, kTopXid + 66);
  CHECK(census.sub == 5);
  CHECK(census.overflowed == 0);
}
