#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace xactsim::app {

using Row = std::vector<std::string>;

/// Aligned plain text under a header row. Columns of numbers are aligned to the right.
std::string text_table(const std::vector<Row>& rows, std::string_view indent = "");

/// RFC 4180 text. A cell that a spreadsheet would run as a formula gets a leading apostrophe.
std::string csv_table(const std::vector<Row>& rows);

}  // namespace xactsim::app
