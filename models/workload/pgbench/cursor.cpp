#include "xactsim/workload/pgbench/cursor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "xactsim/sim/error.hpp"

namespace xactsim::workload::pgbench {
namespace {

/// pgbench drops a fraction of the unit, and does not sleep for a negative time.
sim::Duration sleep_length(const Value& amount, std::size_t unit_us) {
  constexpr auto kLongestUs = static_cast<double>(std::chrono::microseconds{kLongestSleep}.count());
  const double units = to_double(amount);
  const double us = units >= 1 ? std::min(std::trunc(units) * static_cast<double>(unit_us), kLongestUs) : 0;
  return std::chrono::microseconds{static_cast<std::int64_t>(us)};
}

}  // namespace

std::int64_t repeat_count(const Value& count) { return to_double(count) < 1 ? 0 : to_integer(count); }

void Cursor::start(const Script& script) {
  script_ = &script;
  position_ = 0;
  passes_in_all_ = 0;
  passes_left_.clear();
}

const Instruction* Cursor::next(Variables& variables, sim::Random& random) {
  try {
    while (position_ < script_->instructions.size()) {
      const Instruction& instruction = script_->instructions[position_++];
      line_ = instruction.line;
      if (step(instruction, variables, random)) {
        return &instruction;
      }
    }
  } catch (const ExpressionError& error) {
    throw sim::InputError{sim::SourceLocation{script_->file, line_}, error.what()};
  }
  return nullptr;
}

bool Cursor::catch_error(const std::string& sqlstate) {
  const auto handler = std::ranges::find_if(script_->handlers, [&](const ErrorHandler& each) {
    return position_ > each.first && position_ <= each.end &&
           (each.sqlstates.empty() || std::ranges::count(each.sqlstates, sqlstate) > 0);
  });
  if (handler == script_->handlers.end()) {
    return false;
  }
  position_ = handler->end;
  passes_left_.resize(handler->open_loops);
  return true;
}

const Instruction* Cursor::following_sql() const {
  const bool follows =
      position_ < script_->instructions.size() && script_->instructions[position_].opcode == Opcode::kSql;
  return follows ? &script_->instructions[position_] : nullptr;
}

bool Cursor::step(const Instruction& instruction, Variables& variables, sim::Random& random) {
  const auto value = [&] { return evaluate(instruction.expression, variables, random); };
  switch (instruction.opcode) {
    case Opcode::kSet:
      variables.set(instruction.operand, value());
      return false;
    case Opcode::kJump:
      position_ = instruction.operand;
      return false;
    case Opcode::kJumpUnless:
      position_ = is_true(value()) ? position_ : instruction.operand;
      return false;
    case Opcode::kRepeat:
      open_loop(instruction, repeat_count(value()));
      return false;
    case Opcode::kEndRepeat:
      if (--passes_left_.back() > 0) {
        position_ = instruction.operand;
      } else {
        passes_left_.pop_back();
      }
      return false;
    case Opcode::kSleep:
      sleep_time_ = sleep_length(value(), instruction.operand);
      return true;
    default:
      return true;
  }
}

void Cursor::open_loop(const Instruction& instruction, std::int64_t passes) {
  if (passes == 0) {
    position_ = instruction.operand;
    return;
  }
  // Counting the passes that the outer loops still owe refuses a huge nest before it has run for long.
  double planned = static_cast<double>(passes);
  for (const std::int64_t outer : passes_left_) {
    planned *= static_cast<double>(outer);
  }
  if (planned + static_cast<double>(passes_in_all_) > static_cast<double>(kMaxRepeats)) {
    throw ExpressionError{
        fmt::format("\\repeat would pass the limit of {} repeats in one run of a script", kMaxRepeats)};
  }
  passes_in_all_ += passes;
  passes_left_.push_back(passes);
}

}  // namespace xactsim::workload::pgbench
