#include "core/errors.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>
#include <span>
#include <sstream>
#include <system_error>
#include <utility>

namespace headrace {
namespace {

/// Edits between two names, ignoring case; swapping two neighbours is one edit.
std::size_t distance(std::string_view a, std::string_view b) {
  const auto same = [&](std::size_t i, std::size_t j) {
    return std::tolower(static_cast<unsigned char>(a[i - 1])) ==
           std::tolower(static_cast<unsigned char>(b[j - 1]));
  };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  auto previous = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    const auto before = std::exchange(previous, row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view name, const std::vector<std::string>& candidates) {
  std::size_t least = std::min<std::size_t>((name.size() + 1) / 3, 3) + 1;
  std::string hint;
  for (const auto& candidate : candidates) {
    if (name.size() >= candidate.size() + least) continue;
    if (const auto edits = distance(name, candidate); edits < least) {
      least = edits;
      hint = fmt::format("; did you mean '{}'?", printable(candidate));
    }
  }
  return hint;
}

void sort_by_nearness(std::vector<std::string>& paths, std::string_view meant) {
  static constexpr std::size_t longest_compared = 256;
  const auto end_of = [](std::string_view path) {
    return path.substr(path.size() - std::min(path.size(), longest_compared));
  };
  const auto name_of = [&](std::string_view path) {
    return end_of(path.substr(path.rfind('/') + 1));
  };
  const auto group = fmt::format("{}{}", meant, meant.ends_with('/') ? "" : "/");
  std::multimap<std::size_t, std::string> ranked;
  for (auto& path : paths) {
    // A right name in another group is nearer than another name in the right one.
    const auto edits = path.starts_with(group) ? 0
                                               : 1 + 4 * distance(name_of(meant), name_of(path)) +
                                                     distance(end_of(meant), end_of(path));
    ranked.emplace(edits, std::move(path));
  }
  paths.clear();
  for (auto& entry : ranked) paths.push_back(std::move(entry.second));
}

std::string printable_lines(std::string_view text) {
  std::string lines;
  std::istringstream stream{std::string(text)};
  for (std::string line; std::getline(stream, line);) {
    std::ranges::replace(line, '\t', ' ');
    lines += (lines.empty() ? "" : "\n") + printable(line);
  }
  return lines;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most = 20;
  if (names.empty()) return "none";
  auto text = printable(
      fmt::format("{}", fmt::join(std::span(names).first(std::min(most, names.size())), ", ")));
  if (names.size() > most)
    text += message_of(" and {} more, which 'headrace ls' shows", names.size() - most);
  return text;
}

std::string system_message(int code) { return std::generic_category().message(code); }

}  // namespace headrace
