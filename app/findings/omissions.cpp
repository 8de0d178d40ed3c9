#include "xactsim/app/findings/omissions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "xactsim/app/findings/evidence.hpp"

namespace xactsim::app {
namespace {

std::string bytes_text(double bytes) {
  constexpr std::array<std::string_view, 4> kUnits{"kB", "MB", "GB", "TB"};
  std::size_t unit = 0;
  for (bytes /= 1024; bytes >= 1000 && unit + 1 < kUnits.size(); bytes /= 1024) {
    ++unit;
  }
  return fmt::format("{:.{}f} {}", bytes, bytes < 10 ? 1 : 0, kUnits.at(unit));
}

class OmissionFinder {
 public:
  OmissionFinder(const Scenario& scenario, const workload::Result& result)
      : experiment_{scenario.experiment},
        unmodelled_{scenario.unmodelled},
        result_{result},
        primary_{result.servers.front().stats},
        found_{scenario.omissions} {}

  std::vector<std::string> run() {
    find_unknown_memory();
    find_replay_reads();
    find_large_statements();
    find_catalog_changes();
    for (const auto& [name, matters] : unmodelled_.departures) {
      if (matters == Matters::if_it_exists) {
        add("PostgreSQL has no setting {}, so it is misspelled or belongs to a fork that is not modelled", name);
      } else if (does(matters)) {
        add("the setting {} is not modelled, and its value bears on this load", name);
      }
    }
    return std::move(found_);
  }

 private:
  template <typename... Parts>
  void add(fmt::format_string<Parts...> text, Parts&&... parts) {
    found_.push_back(fmt::format(text, std::forward<Parts>(parts)...));
  }

  double per_s(std::int64_t count) const { return static_cast<double>(count) / result_.measured_s; }

  double statements_per_s() const {
    double rate = 0;
    for (const workload::GroupResult& group : result_.groups) {
      for (const workload::ScriptResult& script : group.scripts) {
        for (const workload::StatementResult& statement : script.statements) {
          rate += statement.calls > 0 ? static_cast<double>(statement.calls) / group.backend_time.length_s : 0;
        }
      }
    }
    return rate;
  }

  bool does(Matters matters) const {
    // At some 20 microseconds each, that many fill a tenth of the one pipe or lock that they all pass through.
    constexpr double kManyEachSecond = 5000;
    switch (matters) {
      case Matters::with_writes:
        return primary_.top_xids > 0;
      case Matters::with_forced_checkpoints:
        return result_.servers.front().checkpoint_cycle.value_or(postgres::CheckpointCycle{}).is_forced;
      case Matters::with_many_statements:
        return statements_per_s() >= kManyEachSecond;
      case Matters::with_standby:
        return experiment_.cluster.standby.has_value();
      case Matters::with_idle_sessions:
        return std::ranges::any_of(experiment_.groups, [](const workload::Group& group) {
          return group.idle || group.think >= std::chrono::seconds{1} || (group.rate && *group.rate < group.count);
        });
      default:
        return true;
    }
  }

  void find_unknown_memory() {
    constexpr double kUsualBytesPerThread = 4e9;  // Of a general-purpose cloud machine.
    const machine::MachineConfig& machine = experiment_.cluster.primary.machine;
    const double bytes = result_.servers.front().working_set_bytes;
    if (!machine.memory_bytes && bytes > kUsualBytesPerThread * machine.cores * machine.threads_per_core) {
      add("the load reads {} of data, all taken to be in the kernel's cache; give machine.memory", bytes_text(bytes));
    }
  }

  void find_replay_reads() {
    if (experiment_.cluster.standby && primary_.top_xids > 0 && primary_.blks_from_disk > 0) {
      add("the data outgrow machine.memory, and the standby's reads of the pages that it replays are not modelled");
    }
  }

  void find_large_statements() {
    // By the planner's default costs, a scanned row comes to about this, and starting workers pays from that on.
    constexpr double kCostOfRow = 0.025;
    constexpr double kLeastParallelCost = 5000;
    const pgsql::Site* scanner = nullptr;
    const pgsql::Site* sorter = nullptr;
    const auto rows_in = [](const pgsql::Site* site) {
      return site == nullptr ? 0 : site->rows_scanned / std::max<std::int64_t>(site->calls, 1);
    };
    for (const pgsql::Site& site : result_.sites) {
      scanner = rows_in(&site) > rows_in(scanner) ? &site : scanner;
      sorter = sorter == nullptr || site.most_sorted_bytes > sorter->most_sorted_bytes ? &site : sorter;
    }
    const double cost = kCostOfRow * static_cast<double>(rows_in(scanner));
    const bool is_parallel = unmodelled_.parallel_workers_per_gather > 0 && cost >= kLeastParallelCost;
    const bool is_compiled =
        unmodelled_.jit != 0 && unmodelled_.jit_above_cost >= 0 && cost > unmodelled_.jit_above_cost;
    if (scanner != nullptr && (is_parallel || is_compiled)) {
      add("{} scans {} rows, for which a real server may use {}, and that is not modelled", scanner->where.text(),
          rows_in(scanner), is_parallel ? "workers (max_parallel_workers_per_gather)" : "jit");
    }
    if (sorter != nullptr && static_cast<double>(sorter->most_sorted_bytes) > unmodelled_.work_mem_bytes) {
      add("{} sorts or groups about {}, but work_mem is {}, and temporary files are not modelled", sorter->where.text(),
          bytes_text(static_cast<double>(sorter->most_sorted_bytes)), bytes_text(unmodelled_.work_mem_bytes));
    }
  }

  void find_catalog_changes() {
    constexpr std::int64_t kHabit = 20;
    const auto most = std::ranges::max_element(result_.sites, {}, &pgsql::Site::catalog_changes);
    if (most != result_.sites.end() && most->catalog_changes >= kHabit && per_s(most->catalog_changes) >= 1) {
      add("{} changes the catalogs {:.0f} times a second, and their bloat and cache invalidation are not modelled",
          most->where.text(), per_s(most->catalog_changes));
    }
  }

  const workload::Experiment& experiment_;
  const UnmodelledSettings& unmodelled_;
  const workload::Result& result_;
  const postgres::ServerStats& primary_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<std::string> omissions_that_matter(const Scenario& scenario, const workload::Result& result) {
  return OmissionFinder{scenario, result}.run();
}

}  // namespace xactsim::app
