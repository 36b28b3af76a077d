#include "ops/source.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <mutex>

#include <cctype>
#include "core/errors.hpp"

namespace headrace::ops {
namespace {

void require_identifier(std::string_view name) {
  constexpr std::string_view allowed = "abcdefghijklmnopqrstuvwxyz_0123456789";
  if (name.empty() || name.size() > 100 ||
      lower_case(name).find_first_not_of(allowed) != std::string::npos || name[0] <= '9') {
    fail<ProgramError>("'{}' cannot name a function or its parameter; use letters, digits and _",
                       printable(name));
  }
}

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

std::string_view type_name(DType dtype) {
  constexpr std::array<std::string_view, dtype_count> names{"bool", "i8",  "i16", "i32", "i64",
                                                            "u8",   "u16", "u32", "u64", "f16",
                                                            "f32",  "f64", "c64", "c128"};
  return names.at(static_cast<std::size_t>(dtype));
}

std::string UserSource::definition(std::string_view space) const {
  return fmt::format(
      "namespace {} {{\nusing T = {};\n#line 1 \"{}\"\n{}\n\n"
      "#line 1 \"parameters of {}\"\nHR_INLINE {} call(T {}) {{\n#line 1 "
      "\"{}\"\n{}\n\n}}\n}}\n#line 1 \"generated\"\n",
      space, type_name(computed), preamble_name(), preamble, name, type_name(result),
      fmt::join(parameters, ", T "), name, body);
}

std::string UserSource::safe_definition(std::string_view space) const {
  auto safe = *this;
  safe.body = with_safe_divisions(body);
  safe.preamble = with_safe_divisions(preamble);
  return fmt::format("namespace {} {{\n{}}}\n{}", space, division_text, safe.definition(space));
}

std::string as_written(std::string message) {
  for (const auto added : {before_operator, after_assignment}) {
    for (auto at = message.find(added); at != std::string::npos; at = message.find(added, at))
      message.erase(at, added.size());
  }
  return message;
}

const Function& user_function(const UserSource& source) {
  require_identifier(source.name);
  std::ranges::for_each(source.parameters, require_identifier);
  struct Row {
    explicit Row(UserSource given) : source(std::move(given)) {}

    UserSource source;
    Function function{source.name,
                      source.parameters.size(),
                      Rule::common,
                      "bifc",
                      Effort::routine,
                      source.body,
                      true,
                      &source};
  };
  static std::mutex mutex;
  static auto& rows = *new std::map<std::string, std::unique_ptr<Row>>();
  const std::scoped_lock lock(mutex);
  auto& row = rows[source.definition("")];
  if (!row) row = std::make_unique<Row>(source);
  return row->function;
}

}  // namespace headrace::ops
