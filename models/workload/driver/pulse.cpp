#include "xactsim/workload/driver/pulse.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "xactsim/postgres/heap/table.hpp"
#include "xactsim/postgres/server.hpp"
#include "xactsim/workload/driver/cast.hpp"
#include "xactsim/workload/monitor.hpp"

namespace xactsim::workload {
namespace {

double share_done(Testbed& testbed) {
  const Experiment& experiment = testbed.experiment();
  if (experiment.duration) {
    const sim::Duration total = greatest_age(experiment) + experiment.warmup + *experiment.duration;
    return sim::to_seconds(testbed.now().since_start()) / sim::to_seconds(total);
  }
  if (seeks_duration(experiment)) {
    return static_cast<double>(testbed.simulator().events_scheduled()) / experiment.most_steps;
  }
  double begun = 0;
  double wanted = 0;
  for (const ClientGroup& group : testbed.groups()) {
    if (const std::optional<std::int64_t> each = group.config().transactions) {
      begun += static_cast<double>(group.transactions_begun());
      wanted += static_cast<double>(*each) * group.config().count;
    }
  }
  return begun / (wanted + 1);
}

std::string cause_of_memory(Testbed& testbed) {
  const postgres::Server& server = testbed.primary();
  std::string cause =
      fmt::format("it has {} connections; use fewer, or have a statement sort, join or return fewer rows",
                  server.proc_array.connections());
  std::int64_t most = 100'000;  // Fewer versions or entries take some megabytes.
  for (postgres::TableId id = 0; server.has_table(id); ++id) {
    postgres::Table& table = server.table(id);
    if (table.stored_tuples() > most) {
      most = table.stored_tuples();
      cause = fmt::format("table {} holds {} written row versions; shorten the run or write fewer rows",
                          table.def().name, most);
    }
    for (const postgres::Index& index : table.indexes()) {
      if (index.stored_initial_rows() > most) {
        most = index.stored_initial_rows();
        cause = fmt::format("index {} is kept in memory, as its keys do not count up; give table {} fewer rows",
                            index.def().name, table.def().name);
      }
    }
  }
  return cause;
}

}  // namespace

void report_to_monitor(Testbed& testbed) {
  Monitor& monitor = *testbed.experiment().monitor;
  if (const std::string complaint = monitor.memory_complaint(); !complaint.empty()) {
    throw sim::InputError{fmt::format("{}: {}", complaint, cause_of_memory(testbed))};
  }
  if (!monitor.goes_on(std::min(share_done(testbed), 1.0))) {
    testbed.interrupt();
  }
}

}  // namespace xactsim::workload
