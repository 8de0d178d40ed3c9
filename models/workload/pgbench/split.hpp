// Cuts a script into its SQL commands and meta-commands, where pgbench would cut it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace xactsim::workload::pgbench {

struct Piece {
  int line = 1;  ///< Where `text` begins.
  bool is_meta = false;
  /// A meta-command on one line and without its backslash, or SQL without its last semicolon and with `\;` as `;`.
  std::string text;
  std::string_view source;  ///< As it was written.
};

/// Throws sim::InputError for a quote or comment that never ends.
std::vector<Piece> split_script(const std::string& file, std::string_view text);

/// Drops all comments but hints. Each command stays on its line.
std::string without_comments(const std::string& file, std::string_view text);

}  // namespace xactsim::workload::pgbench
