// Changes some tokens of SQL text, and leaves the rest as it was written.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "xactsim/sql/parse/lexer.hpp"

namespace xactsim::pgsql {

/// Gives other text for `tokens[at]`, or nothing to keep it. The tokens end with one of kind kEnd.
using Replacer = std::function<std::optional<std::string>(std::span<const Token> tokens, std::size_t at)>;

std::string rewritten(std::string_view sql, const Replacer& replace);

/// Whether `tokens[at]` is the quoted body of a function or of a DO block.
bool is_routine_body(std::span<const Token> tokens, std::size_t at);

/// Drops all comments but hints, in such bodies too. What is left stays on its line.
std::string without_comments(std::string_view sql);

}  // namespace xactsim::pgsql
