// A schema that would suit some statements, from the tables and columns that they use.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "xactsim/sql/source.hpp"

namespace xactsim::pgsql {

/// A statement, and what was seen of its runs.
struct SeenStatement {
  struct Parameter {
    std::string type;              ///< Empty for integers and nulls.
    std::int64_t highest_key = 0;  ///< 0 if its values can't be keys.
  };
  std::string sql;
  std::vector<Parameter> parameters;      ///< $1 and so on.
  std::vector<std::string> violated_key;  ///< The columns that a unique_violation of it named.
};

/// It has a DDL, which is empty if they use only pgbench's tables; `known_rows` may give the sizes of those. Tables
/// that the statements create are left out, and so are statements that do not parse.
SchemaSource inferred_schema(const std::vector<SeenStatement>& statements,
                             const std::map<std::string, std::int64_t>& known_rows);

}  // namespace xactsim::pgsql
