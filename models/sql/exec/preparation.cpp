// What a statement locks and pays before it reads its first row.
#include <fmt/core.h>

#include <algorithm>

#include "xactsim/postgres/server.hpp"
#include "xactsim/sql/exec/executor.hpp"
#include "xactsim/sql/query/pruning.hpp"

namespace xactsim::pgsql {
namespace {

using postgres::LockTag;

/// What the time to plan and start a statement grows with, once its parameters are known.
struct PlanWork {
  std::int64_t further_indexes = 0;
  std::int64_t planned_partitions = 0;
  std::int64_t started_partitions = 0;
};

/// A plan is made for the parameters, made without them, or there already.
enum class Plan : std::uint8_t { kCustom, kGeneric, kKept };

using LockList = boost::container::small_vector<std::pair<LockTag, postgres::LockMode>, 8>;

void add_indexes_used(const Table& table, const AccessPath& path, postgres::LockMode mode, LockList& locks) {
  if (path.index) {
    locks.emplace_back(LockTag::of_index(table.id, *path.index), mode);
  }
  for (const AccessPath& alternative : path.alternatives) {
    add_indexes_used(table, alternative, mode, locks);
  }
}

void add_all_indexes(const Table& table, postgres::LockMode mode, LockList& locks, PlanWork& work) {
  for (std::size_t i = 0; i < table.indexes.size(); ++i) {
    locks.emplace_back(LockTag::of_index(table.id, i), mode);
  }
  work.further_indexes += std::max<std::int64_t>(std::ssize(table.indexes) - 1, 0);
}

/// The planner opens every index of each table that it can't prune. A kept plan locks all of its tables, but only the
/// indexes that it goes on to scan.
void add_scan_locks(Frame& frame, const Source& source, Plan plan, LockList& locks, PlanWork& work) {
  const bool plans = plan != Plan::kKept;
  const auto add_indexes = [&](const Source& scan) {
    plans ? add_all_indexes(*scan.table, source.mode, locks, work)
          : add_indexes_used(*scan.table, scan.path, source.mode, locks);
  };
  if (!source.expands ||
      (plans && source.table->partitioning && frame.backend.server().version.plans_with_partitioned_indexes)) {
    add_indexes(source);
  }
  if (!source.expands) {
    return;
  }
  const std::vector<KeyLimit> when_planned =
      key_limits(frame, source, plan == Plan::kCustom ? KeyFilter::Known::kWithParameters : KeyFilter::Known::kAlways);
  const std::vector<KeyLimit> when_started = key_limits(frame, source, KeyFilter::Known::kWithParameters);
  for (const Source& member : source.members) {
    if (!may_hold(*member.table, when_planned)) {
      continue;
    }
    for (const Table* table = member.table; table != nullptr && table != source.table; table = table->partition_of) {
      locks.emplace_back(LockTag::of_relation(table->id), source.mode);
    }
    ++work.planned_partitions;
    const bool starts = may_hold(*member.table, when_started);
    work.started_partitions += starts ? 1 : 0;
    if (plans || starts) {
      add_indexes(member);
    }
  }
}

/// Models choose_custom_plan(): five plans for the parameters given, and then the generic one. That is kept, and used
/// from then on unless it seems to cost more than a custom one with its planning.
Plan next_cached_plan(Frame& frame, const QueryStatement& statement) {
  constexpr int kCustomPlans = 5;
  const postgres::PlanCacheMode mode = frame.backend.settings.plan_cache_mode;
  const bool chooses = statement.has_parameters && mode == postgres::PlanCacheMode::automatic;
  const int custom_plans = chooses ? kCustomPlans : 0;
  int& made = (*frame.plans_made)[&statement];
  if (made <= custom_plans) {
    return made++ < custom_plans ? Plan::kCustom : Plan::kGeneric;
  }
  return chooses && statement.prefers_custom_plan ? Plan::kCustom : Plan::kKept;
}

void charge_preparation(postgres::Backend& backend, const QueryStatement& statement, bool parses, bool plans,
                        bool binds, const PlanWork& work) {
  const std::int64_t nodes = plan_nodes(statement);
  const std::int64_t further_columns = std::max<std::int64_t>(std::ssize(statement.query->names) - 1, 0);
  backend.charge(Cost::parse, parses ? 1 : 0);
  if (plans) {
    const std::int64_t passes = nodes + statement.size.min_max_plans;
    backend.charge(Cost::plan, passes);
    backend.charge(Cost::plan_operator, std::max<std::int64_t>(statement.size.operators - nodes, 0) * passes / nodes);
    backend.charge(Cost::plan_upper_node, statement.size.upper_nodes);
    backend.charge(Cost::plan_join, statement.size.joins);
    backend.charge(Cost::plan_join_order, statement.size.join_orders);
    backend.charge(Cost::plan_index, work.further_indexes);
    backend.charge(Cost::plan_partition, work.planned_partitions);
    backend.charge(Cost::plan_column, further_columns);
    backend.charge(Cost::plan_list_item, statement.size.further_list_items);
  }
  if (binds) {
    backend.charge(Cost::bind);
    backend.charge(Cost::bind_parameter, std::max(statement.size.parameters - 1, 0));
  }
  backend.charge(Cost::column_start, further_columns);
  backend.charge(Cost::partition_start, work.started_partitions);
}

bool would_feel(const QueryStatement& statement, const UnappliedDdl& change) {
  using enum UnappliedDdl::Kind;
  const auto is_used = [&](const TableUse& use) {
    return use.table == change.table && (change.kind == kOfRows || use.mode == postgres::LockMode::row_exclusive);
  };
  const auto has_other_path = [&](const Source* scan) {
    const std::span tested = std::span{scan->loads}.first(scan->loads_to_match);
    return scan->table == change.table &&
           (change.kind == kDroppedIndex
                ? scan->path.index == change.number
                : !scan->path.index && std::ranges::count(tested, change.number, &ColumnLoad::column) > 0);
  };
  return change.kind == kOfRows || change.kind == kOfWrites ? std::ranges::any_of(statement.tables, is_used)
                                                            : std::ranges::any_of(statement.scans, has_other_path);
}

void check_unapplied_ddl(Frame& frame, const QueryStatement& statement) {
  Program& program = frame.executor.program;
  for (const UnappliedDdl& change : program.compiled_ddl) {
    if (program.unapplied_ddl.contains(&change) && would_feel(statement, change)) {
      program.approximate(
          change.where,
          fmt::format("this DDL changes what the statement at {} does, but in the model it only takes its locks",
                      frame.where->text()));
    }
  }
}

}  // namespace

// UPDATE and DELETE are a scan with a second plan node on top. A table that is joined to itself counts each time.
std::int64_t plan_nodes(const QueryStatement& statement) {
  return std::max<std::int64_t>({std::ssize(statement.tables), std::ssize(statement.scans), 1}) +
         (statement.query->modification && !statement.query->from.empty() ? 1 : 0);
}

Task<> prepare_statement(Frame& frame, const QueryStatement& statement, Preparation preparation) {
  postgres::Backend& backend = frame.backend;
  const bool is_prepared = !statement.prepared_name.empty();
  const bool parses = (preparation == Preparation::kSimple || preparation == Preparation::kExtended) && !is_prepared;
  const postgres::PlanCacheMode mode = backend.settings.plan_cache_mode;
  const bool always_plans = parses || statement.is_one_shot ||
                            (mode == postgres::PlanCacheMode::force_custom_plan && statement.has_parameters);
  const Plan plan = frame.probes_index        ? Plan::kKept
                    : always_plans            ? Plan::kCustom
                    : statement.scans.empty() ? Plan::kKept
                                              : next_cached_plan(frame, statement);
  // A session's early plans take their locks. Their time is left out, as a short run stands for a long one.
  const bool plans = always_plans || (plan == Plan::kCustom && statement.prefers_custom_plan);
  LockList locks;
  PlanWork work;
  for (const std::size_t view : statement.views) {
    locks.emplace_back(LockTag::of_view(view), postgres::LockMode::access_share);
  }
  for (const TableUse& use : statement.tables) {
    if (!use.table->private_name) {
      if (use.mode != postgres::LockMode::access_share) {
        check_writable(frame.executor, statement.tag);
      }
      locks.emplace_back(LockTag::of_relation(use.table->id), use.mode);
    }
  }
  for (const Source* source : statement.scans) {
    add_scan_locks(frame, *source, plan, locks, work);
  }
  for (const auto& lock : locks) {
    co_await backend.transaction().lock(lock.first, lock.second);
    backend.open_relation(lock.first);
  }
  for (const TableUse& use : statement.tables) {
    check_not_dropped(frame.executor, *use.table);
  }
  if (!frame.executor.program.unapplied_ddl.empty()) {
    check_unapplied_ddl(frame, statement);
  }
  if (!frame.probes_index) {
    charge_preparation(backend, statement, parses, plans, preparation != Preparation::kSimple || is_prepared, work);
  }
}

}  // namespace xactsim::pgsql
