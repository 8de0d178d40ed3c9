#include "xactsim/workload/driver/set_up.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "xactsim/postgres/server.hpp"
#include "xactsim/workload/driver/watchdog.hpp"

namespace xactsim::workload {
namespace {

using namespace std::chrono_literals;

sim::Task<> stop_when_caught_up(Testbed& testbed, std::shared_ptr<bool> is_awaited) {
  co_await testbed.cluster().catch_up_standby();
  if (std::exchange(*is_awaited, false)) {
    testbed.simulator().stop();
  }
}

class SetUp {
 public:
  SetUp(Testbed& testbed, const std::vector<Part>& parts, const sampling::Constraints& constraints)
      : testbed_{testbed}, groups_{testbed.groups()}, parts_{parts}, constraints_{constraints} {}

  SetUpOutcome run() {
    check_all_can_get_ready();
    // The oldest go first. Each younger one joins when as much time is left as its own age.
    std::set<sim::Duration, std::greater<>> ages{sim::Duration::zero()};
    for (const ClientGroup& group : groups_) {
      ages.insert(group.config().age);
    }
    for (auto age = ages.begin(); age != ages.end(); ++age) {
      if (age != ages.begin()) {
        if (auto restart = grow_older(*std::prev(age) - *age)) {
          return {.restart = std::move(restart)};
        }
      }
      get_ready(*age);
    }
    catch_up_standby();
    warn_of_failures();
    return {.warnings = warnings_};
  }

 private:
  void check_all_can_get_ready() const {
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const Group& group = groups_[index].config();
      if (parts_[index].set_up && !group.transactions && !group.idle && !groups_[index].plan().sleeps) {
        throw sim::InputError{fmt::format(
            "clients.{}: this set-up never gets ready: give it transactions, or a \\sleep in its script", group.name)};
      }
    }
  }

  /// Whether a set-up group's turn has come, when `age_left` remains until time zero.
  [[nodiscard]] bool is_due(std::size_t index, sim::Duration age_left) const {
    const sim::Duration age = groups_[index].config().age;
    const std::optional<std::size_t> after = parts_[index].after;
    return parts_[index].set_up && (age == sim::Duration::zero() || age >= age_left) &&
           (!after || is_due(*after, age_left));
  }

  /// An old transaction may as well have spent its age waiting for a lock, once no deadlock check has ended that.
  [[nodiscard]] bool is_ready(std::size_t index) const {
    const ClientGroup& group = groups_[index];
    const auto is_stuck = [this](const Connection& connection) {
      const postgres::Backend& backend = connection.backend();
      return backend.proc.awaited_lock != nullptr &&
             testbed_.now() - backend.waiting_since() > 2 * backend.settings.deadlock_timeout;
    };
    return group.ready() || (group.launched() && group.config().age > sim::Duration::zero() &&
                             std::ranges::all_of(group.connections(), is_stuck));
  }

  void get_ready(sim::Duration age_left) {
    const sim::Instant began = testbed_.now();
    Watchdog watchdog{testbed_, [&](std::size_t index) { return is_due(index, age_left) && !is_ready(index); },
                      "is set-up, and never gets ready"};
    while (watchdog.waiting()) {
      if (!launch_one(age_left)) {
        watchdog.run();
      }
    }
    if (const sim::Duration took = testbed_.now() - began; took > 10min) {
      warnings_.push_back(
          fmt::format("set-up took {:.0f} s of simulated time; was one group waiting for another's "
                      "lock until that one had finished sleeping?",
                      sim::to_seconds(took)));
    }
  }

  bool launch_one(sim::Duration age_left) {
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const std::optional<std::size_t> after = parts_[index].after;
      if (!groups_[index].launched() && is_due(index, age_left) && (!after || is_ready(*after))) {
        if (groups_[index].config().server == Target::kStandby) {
          catch_up_standby();
        }
        groups_[index].launch();
        return true;
      }
    }
    return false;
  }

  void catch_up_standby() {
    if (!testbed_.cluster().has_standby()) {
      return;
    }
    const auto is_awaited = std::make_shared<bool>(true);
    const sim::Instant deadline = testbed_.now() + 1h;
    testbed_.simulator().spawn(stop_when_caught_up(testbed_, is_awaited));
    // To wait for an old query would make it older than its age, and might get it cancelled.
    while (*is_awaited && !(has_aged_ && testbed_.cluster().is_replay_held_up())) {
      if (testbed_.now() >= deadline) {
        throw sim::InputError{
            "set-up never ends: the standby has not caught up in an hour; a query there blocks replay"};
      }
      testbed_.run_until_stopped(has_aged_ ? testbed_.now() + 10ms : deadline);
    }
    *is_awaited = false;
  }

  /// The load that is there at time zero has been there all along.
  void launch_standing_load() {
    catch_up_standby();
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const Group& group = groups_[index].config();
      const std::optional<std::size_t> after = parts_[index].after;
      if (!parts_[index].set_up && !groups_[index].launched() && !group.transactions &&
          group.start == sim::Duration::zero() && (!after || is_ready(*after))) {
        groups_[index].launch();
      }
    }
  }

  /// Returns what sampling asks to restart under, if it does.
  std::optional<sampling::Constraints> grow_older(sim::Duration span) {
    launch_standing_load();
    const sim::Instant end = testbed_.now() + span;
    so_far_ += testbed_.take_span();
    sampling::Constraints constraints{.writes_refusal = constraints_.writes_refusal};
    if (testbed_.experiment().sampling == Sampling::kOff) {
      constraints.writes_refusal = {sampling::Obstacle::Kind::sampling_off};
    }
    Sampler sampler{
        testbed_, {.total = span, .least_period = span / 40, .stride = span / 40, .is_measured = false}, constraints};
    const sampling::Policy& policy = sampler.policy();
    set_ageing(true);
    while (testbed_.now() < end) {
      const std::optional<Span> step = sampler.advance(end);
      if (!step) {
        return policy.restart();
      }
      so_far_ += *step;
      const double transactions = policy.unparked_tps() * sim::to_seconds(end - testbed_.now());
      if (transactions > kMostTransactionsToAge && policy.has_settled()) {
        throw sim::InputError{fmt::format(
            "age: at {:.0f} transactions a second, it takes {:.0f} million to get there, "
            "and the limit is {:.0f} million; give the writers a rate, or a lower age. They can't be skipped, because "
            "{}",
            policy.unparked_tps(), transactions / 1e6, kMostTransactionsToAge / 1e6, policy.why_writes_run().text())};
      }
    }
    set_ageing(false);
    has_aged_ = true;
    return std::nullopt;
  }

  void set_ageing(bool is_ageing) {
    for (const postgres::Role role : testbed_.roles()) {
      testbed_.history(role).set_ageing(is_ageing);
    }
  }

  /// They are not in the result's counts, and a holder that failed holds nothing.
  void warn_of_failures() {
    so_far_ += testbed_.take_span();
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      for (const auto& [cause, count] : so_far_.groups[index].failures) {
        if (parts_[index].set_up) {
          warnings_.push_back(fmt::format("the set-up group {} had {:.0f} transaction(s) fail before time zero: {}",
                                          groups_[index].config().name, count, cause));
        }
      }
    }
  }

  Testbed& testbed_;
  std::deque<ClientGroup>& groups_;
  const std::vector<Part>& parts_;
  const sampling::Constraints& constraints_;
  Span so_far_;
  bool has_aged_ = false;
  std::vector<std::string> warnings_;
};

}  // namespace

SetUpOutcome run_to_time_zero(Testbed& testbed, const std::vector<Part>& parts,
                              const sampling::Constraints& constraints) {
  return SetUp{testbed, parts, constraints}.run();
}

}  // namespace xactsim::workload
