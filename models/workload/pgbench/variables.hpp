// A client's variables. Names are turned into numbered slots when scripts are read, and never looked up again.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "xactsim/postgres/heap/datum.hpp"
#include "xactsim/workload/pgbench/value.hpp"

namespace xactsim::workload::pgbench {

using Slot = std::size_t;

class VariableNames {
 public:
  /// The slot of a variable that an expression reads.
  Slot slot(std::string_view name);
  /// The slot of a variable that something assigns.
  Slot define(std::string_view name);
  /// Empty unless something assigns it.
  [[nodiscard]] std::optional<Slot> find_defined(std::string_view name) const;

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] const std::string& name(Slot slot) const { return entries_[slot].name; }
  [[nodiscard]] bool is_read(Slot slot) const { return entries_[slot].read; }

 private:
  struct Entry {
    std::string name;
    bool read = false;
    bool defined = false;
  };
  Slot intern(std::string_view name);

  std::vector<Entry> entries_;
  std::map<std::string, Slot, std::less<>> slots_;
};

class Variables {
 public:
  /// All are unset. `names` must be complete, and outlive this.
  explicit Variables(const VariableNames& names) : names_{&names}, data_(names.size()), is_set_(names.size()) {}

  void set(Slot slot, const Value& value);
  void set_datum(Slot slot, postgres::Datum datum);
  /// As -D does. It is kept as a number only if pasting that number gives the same text back.
  void set_text(Slot slot, const std::string& text);

  [[nodiscard]] bool is_set(Slot slot) const { return is_set_[slot]; }
  /// Throws ExpressionError if it is unset.
  [[nodiscard]] Value value(Slot slot) const;

  [[nodiscard]] std::span<const postgres::Datum> data() const { return data_; }

 private:
  const VariableNames* names_;
  std::vector<postgres::Datum> data_;
  std::vector<bool> is_set_;
};

}  // namespace xactsim::workload::pgbench
