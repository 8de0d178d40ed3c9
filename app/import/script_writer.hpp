// Writes shapes as pgbench scripts.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "xactsim/app/import/table_use.hpp"

namespace xactsim::app::logs {

/// The parameter in which each client counts the keys that it has made up.
inline constexpr const char* kSerialParameter = "serial";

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

 private:
  enum class Source : std::uint8_t { kStandIn, kDrawn, kFresh };
  Source source_of(const ValueSample& sample, const SlotUse& use) const;
  std::string pause(const Shape& shape, std::size_t statement) const;

  const Traffic& traffic_;
  TableUses uses_;
  std::map<std::uint32_t, std::vector<SlotUse>> slot_uses_;  ///< By pattern; a refused one has no entry.
  std::set<std::uint32_t> hinted_;
  bool uses_serial_ = false;
  bool needs_simple_protocol_ = false;
};

}  // namespace xactsim::app::logs
