#include "xactsim/app/text/table.hpp"

#include <csv.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "xactsim/app/text/words.hpp"

namespace xactsim::app {
namespace {

std::size_t characters_in(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](unsigned char c) { return (c & 0xC0U) != 0x80U; });
}

bool reads_as_number(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of("+-");
  return first == std::string_view::npos || std::isdigit(static_cast<unsigned char>(cell[first])) != 0;
}

std::string csv_cell(std::string cell) {
  const bool formula = cell.find_first_of("\t\r") == 0 || trimmed(cell).find_first_of("=+-@") == 0;
  if (formula && !parse_number(cell)) {
    cell.insert(0, "'");
  }
  if (cell.find_first_of(",;\"\t\r\n") == std::string::npos) {
    return cell;
  }
  std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
  csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
  return quoted;
}

}  // namespace

std::string text_table(const std::vector<Row>& rows, std::string_view indent) {
  struct Column {
    std::size_t width = 0;
    bool numeric = true;
  };
  std::vector<Column> columns;
  for (const Row& row : rows) {
    columns.resize(std::max(columns.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      columns[i].width = std::max(columns[i].width, characters_in(printable(row[i])));
      columns[i].numeric = columns[i].numeric && (&row == &rows.front() || reads_as_number(row[i]));
    }
  }
  std::string text;
  for (const Row& row : rows) {
    std::string line{indent};
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      const std::string padding(columns[i].width - characters_in(cell), ' ');
      line += columns[i].numeric ? padding + cell : cell + padding;
      line += "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string csv_table(const std::vector<Row>& rows) {
  std::string text;
  for (Row row : rows) {
    std::ranges::transform(row, row.begin(), csv_cell);
    text += fmt::format("{}\n", fmt::join(row, ","));
  }
  return text;
}

}  // namespace xactsim::app
