// Which tables and columns the logged statements use, and the schema that would suit them.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "xactsim/app/import/logs/traffic.hpp"

namespace xactsim::app::logs {

struct SlotUse {
  enum class Role : std::uint8_t { kOther, kCompared, kAssigned, kInserted, kUpserted };
  Role role = Role::kOther;
  std::string table;
  std::string column;
};

struct ColumnUse {
  std::string type = "bigint";
  std::int64_t highest_key = 0;  ///< The largest value searched for; 0 if the column is never searched.
  bool is_sought = false;
  bool is_inserted = false;
};

struct TableUse {
  std::map<std::string, ColumnUse> columns;
  std::set<std::vector<std::string>> conflict_targets;
  std::size_t positional_values = 0;  ///< The widest INSERT that names no columns.

  /// The column that rows are most likely found by.
  std::string key() const;
  std::int64_t rows() const;
};

class TableUses {
 public:
  /// Notes what the pattern uses, and tells what each of its slots is for.
  std::vector<SlotUse> add(const Pattern& pattern);

  /// By name, as SQL spells it. Temporary tables are not among them.
  const std::map<std::string, TableUse>& tables() const { return tables_; }

  /// CREATE TABLE and CREATE INDEX for one of tables().
  std::string ddl(const std::string& name) const;

 private:
  std::map<std::string, TableUse> tables_;
  std::set<std::string> temporary_;
};

}  // namespace xactsim::app::logs
