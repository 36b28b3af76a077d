#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace headrace::io {

/// For a CSV file. It is quoted where that is needed, and a spreadsheet will not take it for a
/// formula, even one that first strips its spaces.
inline std::string text_cell(std::string_view text) {
  const bool is_formula =
      text.find_first_of("\t\r") == 0 ||
      text.find_first_of("=+-@") == std::min(text.find_first_not_of(" \t\r\n"), text.size());
  if (!is_formula && !text.empty() && text.find_first_of(",;\t\"\r\n") == std::string_view::npos)
    return std::string(text);
  std::string cell = is_formula ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace headrace::io
