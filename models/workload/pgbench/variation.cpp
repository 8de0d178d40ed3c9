#include "xactsim/workload/pgbench/variation.hpp"

#include <algorithm>
#include <functional>

namespace xactsim::workload::pgbench {
namespace {

bool any_part(const Expression& expression, const std::function<bool(const Expression&)>& test) {
  return test(expression) ||
         std::ranges::any_of(expression.arguments, [&](const Expression& part) { return any_part(part, test); });
}

/// Those that a script reads before it sets them, and that some script sets.
void add_carried(std::span<const Script* const> scripts, std::set<Slot>& varying) {
  std::set<Slot> inherited;
  std::set<Slot> ever_set;
  for (const Script* script : scripts) {
    std::set<Slot> set;
    for (const Instruction& instruction : script->instructions) {
      any_part(instruction.expression, [&](const Expression& part) {
        if (part.operation == Operation::kVariable && !set.contains(part.variable)) {
          inherited.insert(part.variable);
        }
        return false;
      });
      if (instruction.opcode == Opcode::kSet) {
        set.insert(instruction.operand);
      }
    }
    ever_set.merge(set);
  }
  std::ranges::set_intersection(inherited, ever_set, std::inserter(varying, varying.end()));
}

/// Adds the variables that the script makes vary.
Variation follow(const Script& script, std::set<Slot>& varying) {
  const auto varies = [&](const Expression& part) {
    return is_random(part.operation) || (part.operation == Operation::kVariable && varying.contains(part.variable));
  };
  Variation variation;
  std::size_t conditional_until = 0;
  std::size_t loop_until = 0;
  for (const Instruction& instruction : script.instructions) {
    const std::size_t position = variation.is_conditional.size();
    const bool is_conditional = position < conditional_until;
    const bool is_varied = any_part(instruction.expression, varies);
    variation.is_conditional.push_back(is_conditional);
    if (instruction.opcode == Opcode::kSet && (is_conditional || is_varied)) {
      varying.insert(instruction.operand);
    } else if (instruction.opcode == Opcode::kRepeat) {
      loop_until = std::max(loop_until, instruction.operand);
    }
    // The jump that ends an arm leads past the other arms.
    const bool forks = instruction.opcode == Opcode::kJumpUnless || instruction.opcode == Opcode::kRepeat;
    if ((forks && is_varied) || (instruction.opcode == Opcode::kJump && is_conditional)) {
      conditional_until = std::max(conditional_until, instruction.operand);
      variation.varies_in_length |= forks && position < loop_until;
    }
  }
  return variation;
}

}  // namespace

std::vector<Variation> variations_of(std::span<const Script* const> scripts, std::set<Slot> captured) {
  std::set<Slot> varying = std::move(captured);
  add_carried(scripts, varying);
  for (;;) {
    const std::size_t known = varying.size();
    std::vector<Variation> variations;
    for (const Script* script : scripts) {
      variations.push_back(follow(*script, varying));
    }
    if (varying.size() == known) {
      return variations;
    }
  }
}

}  // namespace xactsim::workload::pgbench
