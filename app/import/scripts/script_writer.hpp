// Writes shapes as pgbench scripts.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "xactsim/app/import/scripts/table_use.hpp"
#include "xactsim/app/import/scripts/value_text.hpp"

namespace xactsim::app::logs {

class ScriptWriter {
 public:
  ScriptWriter(const Traffic& traffic, const std::vector<const Shape*>& shapes);

  const TableUses& uses() const { return uses_; }

  /// Leaves out of every script each statement that the simulator refuses under this schema, and says why.
  std::vector<std::string> leave_out_refused(std::int64_t pgbench_scale, const std::string& ddl);

  /// Nothing if no statement is left. Keys that one `group` inserts differ from any other's.
  std::optional<std::string> script(const Shape& shape, std::size_t group);

  bool uses_serial() const { return uses_serial_; }
  /// Whether a variable stands where only the simple protocol can put it.
  bool needs_simple_protocol() const { return needs_simple_protocol_; }
  std::string protocol() const;

  /// The real sizes of tables. Give them before the first script is written.
  TableSizes known_sizes;

  // These need a schema: the one given to leave_out_refused(), or else one that is inferred.
  DataPlan& plan();
  /// Null for a pattern that is left out.
  const StatementFacts* facts(std::uint32_t pattern);
  /// Whether `other` is what the script of `shape` does when it finds no row to work on.
  bool is_idle_form(const Shape& other, const Shape& shape);
  /// Whether the script so far had to keep an INSERT from failing.
  bool guards_inserts() const { return guards_inserts_; }

 private:
  struct Analysis;
  Analysis& analysis();

  const Traffic& traffic_;
  std::vector<const Shape*> shapes_;
  std::set<std::uint32_t> patterns_;
  TableUses uses_;
  std::shared_ptr<Analysis> analysis_;
  bool uses_serial_ = false;
  bool needs_simple_protocol_ = false;
  bool guards_inserts_ = false;
};

}  // namespace xactsim::app::logs
