// The parser is PostgreSQL 15's. These rewrite the newer spellings that ordinary files use.
#pragma once

#include <cstddef>
#include <string>

namespace xactsim::pgsql {

/// The same statement on the same lines, without what only 16 to 18 accept:
/// 1_000, virtual generated columns, WITHOUT OVERLAPS and IS JSON.
std::string in_parser_dialect(const std::string& text);

/// Puts an alias after the parenthesised group that opens at `offset`.
void add_alias_after_group(std::string& text, std::size_t offset, const std::string& alias);

}  // namespace xactsim::pgsql
