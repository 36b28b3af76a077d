#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

namespace headrace::command {

struct Row {
  std::vector<std::string> cells;
  std::string below{};  ///< Whole lines, which do not follow the columns.
};

inline void print_table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows[0].cells.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], row.cells[i].size());
  }
  for (const auto& row : rows) {
    for (std::size_t i = 0; i + 1 < widths.size(); ++i)
      fmt::print("{:{}}  ", row.cells[i], widths[i]);
    fmt::print("{}\n{}", row.cells.back(), row.below);
  }
}

}  // namespace headrace::command
