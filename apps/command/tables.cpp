#include "tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <headrace/headrace.hpp>

namespace headrace::command {
namespace {

using Row = std::vector<std::string>;

void print_table(const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i) fmt::print("{:{}}  ", row[i], widths[i]);
    fmt::print("{}\n", row.back());
  }
}

}  // namespace

void print_datasets(const std::string& file) {
  std::vector<Row> rows{{"dataset", "shape", "dtype", "chunks", "filters", "stored"}};
  std::string problems;
  for (const auto& dataset : list_datasets(file)) {
    if (!dataset.problem.empty()) {
      rows.push_back({printable(dataset.path), "?", "?", "?", "?", "?"});
      problems += fmt::format("headrace: warning: {}\n", dataset.problem);
      continue;
    }
    rows.push_back(
        {printable(dataset.path), dataset.shape ? to_string(*dataset.shape) : "null", dataset.type,
         dataset.chunks.empty() ? "-" : to_string(dataset.chunks),
         dataset.filters.empty() ? "-" : fmt::format("{}", fmt::join(dataset.filters, ", ")),
         format_bytes(dataset.stored_bytes)});
  }
  print_table(rows);
  fmt::print(stderr, "{}", problems);
}

void print_findings() {
  std::vector<Row> rows{{"headrace", "ok", std::string(version())}};
  for (const auto& finding : inspect_machine())
    rows.push_back({finding.subject, finding.usable ? "ok" : "no", finding.detail});
  print_table(rows);
}

}  // namespace headrace::command
