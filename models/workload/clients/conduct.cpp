#include "xactsim/workload/clients/conduct.hpp"

#include <algorithm>

#include "xactsim/sql/parse/transaction_control.hpp"
#include "xactsim/workload/pgbench/variation.hpp"

namespace xactsim::workload {
namespace {

using pgbench::Opcode;
using pgsql::Claim;

/// Goes through a script as if every arm were taken and every loop twice, and notes what is locked after what.
class LockWalk {
 public:
  LockWalk(const PlannedScript& planned, sampling::Conduct& conduct) : planned_{planned}, conduct_{conduct} {}

  void run() {
    const std::vector<pgbench::Instruction>& instructions = planned_.script.instructions;
    for (std::size_t position = 0; position < instructions.size(); ++position) {
      step(position);
      if (instructions[position].opcode == Opcode::kEndRepeat) {
        for (std::size_t again = instructions[position].operand; again < position; ++again) {
          step(again);
        }
      }
    }
  }

 private:
  struct Held {
    Claim claim;
    std::span<const pgbench::Slot> reads;
  };

  void step(std::size_t position) {
    const pgbench::Instruction& instruction = planned_.script.instructions[position];
    if (instruction.opcode == Opcode::kSql) {
      send(instruction.operand, position < arm_until_);
    } else if (instruction.opcode == Opcode::kSet) {
      forget_keys(instruction.operand);
    } else if (instruction.opcode == Opcode::kSleep) {
      conduct_.sleeps_with_locks |= !held_.empty();
    } else if (instruction.opcode == Opcode::kJump || instruction.opcode == Opcode::kJumpUnless) {
      arm_until_ = std::max(arm_until_, instruction.operand);
    } else if (instruction.opcode == Opcode::kStartPipeline || instruction.opcode == Opcode::kEndPipeline) {
      in_pipeline_ = instruction.opcode == Opcode::kStartPipeline;
    }
  }

  void send(std::size_t index, bool is_in_arm) {
    const PlannedStatement& statement = planned_.statements[index];
    const pgsql::CommandTraits& traits = pgsql::traits_of(*statement.command);
    for (const Claim& claim : traits.exposure.claims) {
      take({claim, statement.reads});
    }
    conduct_.locks_tables |= traits.exposure.locks_tables;
    conduct_.is_uneven |= traits.exposure.branches;
    conduct_.keeps_snapshot |= traits.exposure.keeps_snapshot;
    conduct_.is_serializable |= traits.exposure.is_serializable;
    conduct_.gives_up |= traits.exposure.gives_up;
    conduct_.sleeps_with_locks |= traits.may_sleep && !held_.empty();
    for (const std::vector<pgbench::Slot>& slots : statement.captures) {
      std::ranges::for_each(slots, [this](pgbench::Slot slot) { forget_keys(slot); });
    }
    // A COMMIT in one arm may be passed by.
    in_block_ = pgsql::in_block_after(planned_.script.commands[index].text, in_block_) || (in_block_ && is_in_arm);
    if (!in_block_ && !in_pipeline_) {
      held_.clear();
    }
  }

  void take(Held next) {
    const Claim& claim = next.claim;
    conduct_.locked.insert(claim.object);
    const auto has_it = [&](const Held& held) {
      return held.claim.object == claim.object &&
             (held.claim.kind == Claim::Kind::skipping ||
              (claim.is_single && held.claim.is_single && !claim.key.empty() && held.claim.key == claim.key));
    };
    if (std::ranges::any_of(held_, has_it)) {
      return;
    }
    if (claim.kind != Claim::Kind::skipping) {
      for (const Held& held : held_) {
        conduct_.lock_orders.emplace(held.claim.object, claim.object);
      }
      if (!claim.is_single) {
        conduct_.lock_orders.emplace(claim.object, claim.object);
      }
    }
    // One entry an object keeps a long script's walk linear. A second row of it is in no fixed order anyway.
    std::erase_if(held_, [&](const Held& held) { return held.claim.object == claim.object; });
    held_.push_back(std::move(next));
  }

  void forget_keys(pgbench::Slot slot) {
    for (Held& held : held_) {
      if (std::ranges::count(held.reads, slot) > 0) {
        held.claim.key.clear();
      }
    }
  }

  const PlannedScript& planned_;
  sampling::Conduct& conduct_;
  std::vector<Held> held_;
  std::size_t arm_until_ = 0;
  bool in_block_ = false;
  bool in_pipeline_ = false;
};

std::vector<pgbench::Variation> variations_in(const GroupPlan& plan) {
  std::vector<const pgbench::Script*> scripts;
  std::set<pgbench::Slot> captured;
  for (const PlannedScript& planned : plan.scripts) {
    scripts.push_back(&planned.script);
    for (const PlannedStatement& statement : planned.statements) {
      for (const std::vector<pgbench::Slot>& slots : statement.captures) {
        captured.insert(slots.begin(), slots.end());
      }
    }
  }
  return pgbench::variations_of(scripts, std::move(captured));
}

sim::Duration least_time_limit(const Group& group, const postgres::ClusterConfig& cluster) {
  using std::chrono::milliseconds;
  const bool is_on_standby = group.server == Target::kStandby && cluster.standby;
  const postgres::Settings& settings = (is_on_standby ? *cluster.standby : cluster.primary).settings;
  if (is_on_standby && settings.max_standby_streaming_delay_ms == 0) {
    return sim::Duration::zero();
  }
  sim::Duration least = group.latency_limit.value_or(sim::Duration::max());
  for (const sim::Duration limit :
       {group.timeouts.statement, group.timeouts.idle_in_transaction,
        sim::Duration{milliseconds{settings.transaction_timeout_ms}},
        sim::Duration{milliseconds{is_on_standby ? settings.max_standby_streaming_delay_ms : 0}}}) {
    least = limit > sim::Duration::zero() ? std::min(least, limit) : least;
  }
  return least;
}

}  // namespace

sampling::Conduct conduct_of(const GroupPlan& plan, const postgres::ClusterConfig& cluster) {
  const Group& group = plan.group;
  sampling::Conduct conduct{
      .keeps_snapshot = cluster.primary.settings.default_transaction_isolation !=
                        static_cast<std::int64_t>(postgres::Isolation::read_committed),
      .is_serializable = cluster.primary.settings.default_transaction_isolation ==
                         static_cast<std::int64_t>(postgres::Isolation::serializable),
      .may_be_refused = plan.may_be_refused,
      .time_limit = least_time_limit(group, cluster),
      .lock_timeout = group.timeouts.lock > sim::Duration::zero() ? group.timeouts.lock : sim::Duration::max()};
  const std::vector<pgbench::Variation> variations = variations_in(plan);
  for (std::size_t script = 0; script < plan.scripts.size(); ++script) {
    if (group.scripts[script].weight == 0) {
      continue;
    }
    LockWalk{plan.scripts[script], conduct}.run();
    conduct.is_uneven |= variations[script].varies_in_length;
    const std::vector<pgbench::Instruction>& instructions = plan.scripts[script].script.instructions;
    for (std::size_t position = 0; position < instructions.size(); ++position) {
      if (instructions[position].opcode == Opcode::kSql && variations[script].is_conditional[position]) {
        conduct.conditional_commands.emplace_back(script, instructions[position].operand);
      }
    }
  }
  return conduct;
}

}  // namespace xactsim::workload
