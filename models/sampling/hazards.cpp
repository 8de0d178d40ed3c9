#include "xactsim/sampling/hazards.hpp"

#include <algorithm>

namespace xactsim::sampling {
namespace {

using Orders = std::set<std::pair<std::string, std::string>>;

bool may_be_same(const std::string& one, const std::string& other) {
  return one == other || one.empty() || other.empty();
}

bool may_meet(const Group& one, const Group& other) {
  const std::set<std::string>& ours = one.conduct.locked;
  return other.is_running && one.server == other.server &&
         (one.conduct.locks_tables ||
          std::ranges::find_first_of(ours, other.conduct.locked, may_be_same) != ours.end());
}

bool leads_to(const Orders& orders, const std::string& from, const std::string& to) {
  std::set<std::string> reached{from};
  for (std::size_t known = 0; std::exchange(known, reached.size()) < reached.size();) {
    for (const auto& [held, wanted] : orders) {
      if (reached.contains(held) || held.empty() || reached.contains("")) {
        reached.insert(wanted);
      }
    }
  }
  return std::ranges::any_of(reached, [&](const std::string& object) { return may_be_same(object, to); });
}

/// A deadlock takes two connections, each of which holds something while it waits.
bool may_deadlock(const Group& group, std::span<const Group> groups) {
  Orders orders;
  std::size_t connections = 0;
  for (const Group& other : groups) {
    if (other.is_running && !other.conduct.lock_orders.empty()) {
      orders.insert(other.conduct.lock_orders.begin(), other.conduct.lock_orders.end());
      connections += other.connections;
    }
  }
  return connections > 1 && std::ranges::any_of(group.conduct.lock_orders, [&](const auto& order) {
           return leads_to(orders, order.second, order.first);
         });
}

/// Even reads and inserts conflict under SERIALIZABLE, but it takes two connections and a write.
bool may_fail_to_serialize(const Group& group, std::span<const Group> groups) {
  std::size_t connections = 0;
  bool writes = false;
  for (const Group& other : groups) {
    if (other.is_running && other.conduct.is_serializable) {
      connections += other.connections;
      writes = writes || other.writes;
    }
  }
  return group.conduct.is_serializable && connections > 1 && writes;
}

/// One that takes another transaction's locks to come about.
std::optional<Obstacle::Kind> hazard_of_meeting(const Group& group, std::span<const Group> groups) {
  using enum Obstacle::Kind;
  const Conduct& conduct = group.conduct;
  if (may_fail_to_serialize(group, groups)) {
    return serializable;
  }
  std::size_t rivals = 0;
  for (const Group& other : groups) {
    rivals += may_meet(group, other) ? other.connections : 0;
  }
  if (rivals < 2) {
    return std::nullopt;
  }
  if (conduct.locks_tables || conduct.sleeps_with_locks) {
    return holds_locks;
  }
  if (may_deadlock(group, groups)) {
    return deadlocks;
  }
  return conduct.keeps_snapshot || conduct.gives_up ? std::optional{may_fail} : std::nullopt;
}

}  // namespace

std::vector<std::optional<Obstacle>> hazards_of(std::span<const Group> groups) {
  std::vector<std::optional<Obstacle>> hazards(groups.size());
  for (std::size_t index = 0; index < groups.size(); ++index) {
    const Group& group = groups[index];
    if (!group.is_running) {
      continue;
    }
    const std::optional<Obstacle::Kind> meeting = hazard_of_meeting(group, groups);
    const bool is_uneven = group.conduct.is_uneven || group.rarest_calls < kLeastPasses;
    if (meeting || is_uneven || group.conduct.gives_up) {
      hazards[index] = {meeting.value_or(is_uneven ? Obstacle::Kind::rare_branch : Obstacle::Kind::may_fail),
                        group.name};
    } else if (group.conduct.may_be_refused) {
      hazards[index] = {Obstacle::Kind::may_be_refused, group.name};
    }
    for (std::size_t other = 0; meeting && other < groups.size(); ++other) {
      if (!hazards[other] && may_meet(group, groups[other])) {
        hazards[other] = hazards[index];
      }
    }
  }
  return hazards;
}

}  // namespace xactsim::sampling
