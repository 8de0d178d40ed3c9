// Writes the values of an outline: the lines that draw them, and the SQL that stands in their places.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "xactsim/app/import/scripts/outline.hpp"

namespace xactsim::app::logs {

/// The parameter in which each client counts the keys that it has made up.
inline constexpr const char* kSerialParameter = "serial";

/// Lines that set `variable` to one of the numbers, by their weights.
std::string weighted_choice(const std::string& variable,
                            const std::vector<std::pair<std::int64_t, std::int64_t>>& weights);

class ValueText {
 public:
  /// Keys that one `group` inserts differ from any other's.
  ValueText(const Outline& outline, const Evidence& evidence, std::size_t group, bool pastes_variables);

  /// Draws the pools that are no list's.
  std::string opening();
  /// Appends to `lines` what sets the values of one variant of a step, and returns the SQL for its slots.
  std::vector<std::string> fill(const Step& step, std::uint32_t pattern, std::string& lines);

  static std::string captured_name(std::size_t step) { return "key_" + std::to_string(step); }
  static std::string pass_name(std::size_t loop) { return "pass_" + std::to_string(loop + 1); }
  static std::string passes_name(std::size_t loop) { return "passes_" + std::to_string(loop + 1); }

 private:
  std::string draw(const Place& place);
  std::string next_serial(std::string& lines);
  std::string expression(std::size_t at, const Rule& rule, bool again, std::string& lines);
  std::string set_value(std::size_t at, std::size_t item);
  std::string draw_pool(std::size_t pool, std::size_t size, const std::string& count);
  std::string take_from_pool(std::size_t pool, std::string& lines);
  std::string literal(const Place& place, const SlotFacts& use, const StatementFacts& facts, const std::string& cast,
                      std::string& lines);
  std::string label(const Place& place, const ColumnFacts& column, std::string& lines);
  std::string spelled(std::size_t at, const SlotFacts& use, const std::string& variable) const;
  std::string name(std::size_t at) const;

  const Outline& outline_;
  const Evidence& evidence_;
  DataPlan& plan_;
  std::size_t group_;
  bool pastes_variables_;
  std::vector<std::string> names_;
  std::vector<std::size_t> pool_sizes_;
  int choices_ = 0;
};

}  // namespace xactsim::app::logs
