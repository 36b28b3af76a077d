#include "codegen/scalars.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

namespace headrace::codegen {
namespace {

constexpr std::string_view division_text =
#include "generated/division.inc.text"
    ;
constexpr std::string_view before_operator = "/HrBy()";
constexpr std::string_view after_assignment = "HrBy()=";

/// How much of the text's start is a comment, a literal, a condition of the preprocessor or the
/// name of an operator, in none of which anything is divided. It may be nothing.
std::size_t passed_over(std::string_view text) {
  const auto through = [&](std::string_view end, std::size_t from) {
    return std::min(text.find(end, from), text.size() - end.size()) + end.size();
  };
  if (text.starts_with("/*")) return through("*/", 2);
  if (text.starts_with("//") || text.starts_with("#if") || text.starts_with("#elif"))
    return through("\n", 0);
  if (text.starts_with("operator")) return through("(", 0);
  if (text[0] != '"' && text[0] != '\'') {
    // A whole word or number, whose digits may have apostrophes between them.
    const auto is_part = [](unsigned char c) {
      return std::isalnum(c) != 0 || c == '_' || c == '\'';
    };
    return std::ranges::find_if_not(text, is_part) - text.begin();
  }
  std::size_t end = 1;
  while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

std::string with_safe_divisions(std::string_view text) {
  std::string safe;
  while (!text.empty()) {
    const auto plain = passed_over(text);
    const bool divides = plain == 0 && (text[0] == '/' || text[0] == '%');
    const bool assigns = divides && text.substr(1).starts_with('=');
    const auto token = text.substr(0, std::max<std::size_t>(plain, assigns ? 2 : 1));
    safe.append(divides && !assigns ? before_operator : "")
        .append(token)
        .append(assigns ? after_assignment : "");
    text.remove_prefix(token.size());
  }
  return safe;
}

}  // namespace

std::string_view scalar_source() {
  // clang-format off
  return
#include "generated/numbers.inc.text"
#include "generated/complex.inc.text"
#include "generated/math.inc.text"
      ;
  // clang-format on
}

std::string safe_definition(const ops::UserSource& source, std::string_view space) {
  auto safe = source;
  safe.body = with_safe_divisions(source.body);
  safe.preamble = with_safe_divisions(source.preamble);
  return fmt::format("namespace {} {{\n{}}}\n{}", space, division_text, safe.definition(space));
}

std::string as_written(std::string message) {
  for (const auto added : {before_operator, after_assignment}) {
    for (auto at = message.find(added); at != std::string::npos; at = message.find(added, at))
      message.erase(at, added.size());
  }
  return message;
}

}  // namespace headrace::codegen
