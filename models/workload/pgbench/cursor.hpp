// Steps through a script, doing by itself all that needs neither the server nor the clock.
#pragma once

#include <cstdint>
#include <vector>

#include "xactsim/sim/time.hpp"
#include "xactsim/workload/pgbench/script.hpp"

namespace xactsim::workload::pgbench {

/// A longer \sleep is cut to this, which no run outlasts.
inline constexpr std::chrono::hours kLongestSleep{24 * 31};

/// The passes of a \repeat: none for a count below 1. Throws ExpressionError.
std::int64_t repeat_count(const Value& count);

class Cursor {
 public:
  void start(const Script& script);

  /// Runs up to the next SQL command, \sleep or pipeline command, and returns it; null at the script's end.
  /// Throws sim::InputError, where pgbench would abort the client.
  const Instruction* next(Variables& variables, sim::Random& random);

  /// After the last command has failed: goes to the \catch that takes this error. False if none does.
  bool catch_error(const std::string& sqlstate);
  /// The SQL command that comes straight after the last one, if one does.
  [[nodiscard]] const Instruction* following_sql() const;

  /// How long the \sleep that next() has just returned lasts.
  [[nodiscard]] sim::Duration sleep_time() const { return sleep_time_; }

  /// The line of the instruction that ran last.
  [[nodiscard]] int line() const { return line_; }

  /// The passes of every \repeat since start().
  [[nodiscard]] std::int64_t repeats() const { return passes_in_all_; }

 private:
  /// Returns whether the instruction is the caller's to carry out.
  bool step(const Instruction& instruction, Variables& variables, sim::Random& random);
  void open_loop(const Instruction& instruction, std::int64_t passes);

  const Script* script_ = nullptr;
  std::size_t position_ = 0;
  int line_ = 0;
  std::int64_t passes_in_all_ = 0;
  std::vector<std::int64_t> passes_left_;  ///< Of each open \repeat.
  sim::Duration sleep_time_{};
};

}  // namespace xactsim::workload::pgbench
