#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "xactsim/sim/strings.hpp"

namespace xactsim::app {

using sim::lower_case;
using sim::split;
using sim::trimmed;

/// The whole of `text`, spaces aside, as a finite number.
std::optional<double> parse_number(std::string_view text);

/// Counts insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// The known name that `typed` stands for, whatever its letter case and its choice of "-" or "_".
std::optional<std::string> match_name(std::string_view typed, const std::vector<std::string>& known);

/// The known name that `typed` is most likely a slip for, if any is close.
std::optional<std::string> nearest_name(std::string_view typed, const std::vector<std::string>& known);

/// Such as: unknown key "cuont"; did you mean "count"? Known: count, rate
std::string unknown_name(std::string_view what, std::string_view typed, const std::vector<std::string>& known);

/// `text` broken between words into lines of about 100 columns.
std::string wrapped(std::string_view text, std::string_view first_indent, std::string_view indent);

/// One word that a POSIX shell reads back as `text`.
std::string shell_word(std::string_view text);

/// `text` with control characters spelled out, so that a name cannot steer a terminal.
std::string printable(std::string_view text);

}  // namespace xactsim::app
