#include "xactsim/workload/pgbench/spread.hpp"

#include <algorithm>

namespace xactsim::workload::pgbench {
namespace {

bool reads_variable(const Expression& expression, Slot slot) {
  return (expression.operation == Operation::kVariable && expression.variable == slot) ||
         std::any_of(expression.arguments.begin(), expression.arguments.end(),
                     [slot](const Expression& argument) { return reads_variable(argument, slot); });
}

bool draws_key(const Script& script, const Instruction& set) {
  const auto steers = [&set](const Instruction& other) {
    return other.opcode != Opcode::kSet && reads_variable(other.expression, set.operand);
  };
  return set.opcode == Opcode::kSet && is_random(set.expression.operation) &&
         std::none_of(script.instructions.begin(), script.instructions.end(), steers);
}

}  // namespace

bool spread_keys(Script& script, int factor) {
  bool found = false;
  for (Instruction& instruction : script.instructions) {
    if (!draws_key(script, instruction)) {
      continue;
    }
    if (factor == 1) {
      return true;
    }
    found = true;
    const Expression draw = instruction.expression;
    instruction.expression = {
        .operation = Operation::kSpread,
        .arguments = {draw, draw.arguments[0], draw.arguments[1], {.constant = std::int64_t{factor}}}};
  }
  return found;
}

std::int64_t spread_key(sim::Random& random, std::int64_t key, std::int64_t low, std::int64_t high,
                        std::int64_t factor) {
  // Unsigned, so that extreme bounds wrap instead of overflowing.
  const auto first = static_cast<std::uint64_t>(low);
  const std::uint64_t count = static_cast<std::uint64_t>(high) - first + 1;
  const std::uint64_t offset = (static_cast<std::uint64_t>(key) - first) * factor + random.between(0, factor - 1);
  return static_cast<std::int64_t>(first + (count <= kNarrowRange ? offset : offset % count));
}

}  // namespace xactsim::workload::pgbench
