#include "xactsim/workload/driver/cast.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "xactsim/sim/error.hpp"

namespace xactsim::workload {
namespace {

[[noreturn]] void bad_group(const Group& group, std::string_view key, const std::string& message) {
  throw sim::InputError{fmt::format("clients.{}.{}: {}", group.name, key, message)};
}

std::size_t index_of_after(const std::vector<Group>& groups, const Group& group) {
  const auto found = std::find_if(groups.begin(), groups.end(), [&](const Group& g) { return g.name == *group.after; });
  if (found == groups.end()) {
    bad_group(group, "after", fmt::format("there is no group \"{}\"", *group.after));
  }
  return found - groups.begin();
}

void check_chain(const std::vector<Group>& groups, const std::vector<Part>& parts, std::size_t first) {
  const Group& group = groups[first];
  std::string chain = group.name;
  std::size_t links = 0;
  for (auto link = parts[first].after; link && links++ < groups.size(); link = parts[*link].after) {
    const Group& earlier = groups[*link];
    chain += " -> " + earlier.name;
    if (*link == first) {
      bad_group(group, "after", fmt::format("the groups wait for each other in a cycle: {}", chain));
    }
    if (earlier.age > sim::Duration::zero() && earlier.age < group.age) {
      bad_group(group, "age", fmt::format("it cannot be older than {}, which it comes after", earlier.name));
    }
  }
}

void check_group(const Experiment& experiment, const Group& group, const Part& part) {
  if (part.set_up && group.start > sim::Duration::zero()) {
    bad_group(group, "start",
              "it counts from time zero, which waits for this group because it has an age or another comes after it; "
              "give the later groups a start in place of after");
  }
  if (group.stop && *group.stop < group.start) {
    bad_group(group, "stop", "it is before the group's start");
  }
  if (group.stop && seeks_duration(experiment)) {
    bad_group(group, "stop", "a run whose duration is auto may end before or long after that; give it a duration");
  }
  if (group.server == Target::kStandby && !experiment.cluster.standby) {
    bad_group(group, "server", "there is no standby");
  }
  if (group.max_tries == 0 && !group.latency_limit && counts_transactions(experiment)) {
    bad_group(group, "max_tries", "unlimited tries need a latency limit or a duration");
  }
}

}  // namespace

bool seeks_duration(const Experiment& experiment) {
  const auto goes_on = [&](const Group& group) {
    return !group.transactions && !group.idle && group.age == sim::Duration::zero() &&
           std::ranges::count(experiment.groups, group.name, &Group::after) == 0;
  };
  return experiment.finds_duration && !experiment.duration && std::ranges::any_of(experiment.groups, goes_on);
}

sim::Duration least_warmup(const Experiment& experiment) {
  constexpr std::chrono::milliseconds kToGetGoing{10};
  return seeks_duration(experiment)
             ? std::max(experiment.warmup, std::ranges::max(experiment.groups, {}, &Group::start).start + kToGetGoing)
             : experiment.warmup;
}

bool counts_transactions(const Experiment& experiment) { return !experiment.duration && !seeks_duration(experiment); }

bool may_sample_measured_time(const Experiment& experiment) {
  constexpr std::chrono::seconds kShortestSampledRun{10};
  return experiment.duration && experiment.sampling == Sampling::kAuto && !experiment.transaction_log &&
         experiment.warmup + *experiment.duration >= kShortestSampledRun;
}

sim::Duration greatest_age(const Experiment& experiment) {
  sim::Duration age{};
  for (const Group& group : experiment.groups) {
    age = std::max(age, group.age);
  }
  return age;
}

std::vector<Part> cast_parts(const Experiment& experiment) {
  const std::vector<Group>& groups = experiment.groups;
  std::vector<Part> parts(groups.size());
  for (std::size_t index = 0; index < groups.size(); ++index) {
    parts[index].set_up = parts[index].set_up || groups[index].age > sim::Duration::zero();
    if (groups[index].after) {
      parts[index].after = index_of_after(groups, groups[index]);
      parts[*parts[index].after].set_up = true;
    }
  }
  for (std::size_t index = 0; index < groups.size(); ++index) {
    check_chain(groups, parts, index);
    check_group(experiment, groups[index], parts[index]);
    parts[index].ends_run = groups[index].transactions && !groups[index].idle && !parts[index].set_up;
  }
  if (counts_transactions(experiment) &&
      std::none_of(parts.begin(), parts.end(), [](const Part& part) { return part.ends_run; })) {
    throw sim::InputError{
        "the run would never end: give a duration, or transactions to a group that no other comes after"};
  }
  const double total_s = sim::to_seconds(greatest_age(experiment)) + sim::to_seconds(experiment.warmup) +
                         sim::to_seconds(experiment.duration.value_or(sim::Duration::zero()));
  if (total_s > sim::to_seconds(kLongestRun)) {
    throw sim::InputError{"age, warmup and duration together are over the limit of 30 days"};
  }
  return parts;
}

}  // namespace xactsim::workload
