// SQL text to parse trees, through PostgreSQL's own parser.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "xactsim/sql/parse/node.hpp"
#include "xactsim/sql/sql.hpp"

namespace xactsim::pgsql {

/// What a comment such as /* xactsim: rows=20 cpu=300us */ says of its statement.
struct Hint {
  std::optional<std::int64_t> rows;
  std::optional<double> cpu_us;
};

struct ParsedStatement {
  Node node;
  Hint hint;
};

/// Parses statements separated by `;`, and gives every node its line. Throws sim::InputError.
std::vector<ParsedStatement> parse_sql(const SourceText& source);

/// Reads a span such as "300us" or "1.5 s"; a bare number is in units of `bare_unit_us`.
std::optional<double> parse_microseconds(std::string_view text, std::optional<double> bare_unit_us);

[[noreturn]] void refuse(const std::string& file, int line, const std::string& cause);

}  // namespace xactsim::pgsql
