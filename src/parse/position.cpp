#include "parse/position.hpp"

#include <algorithm>

#include "core/errors.hpp"

namespace headrace::parse {
namespace {

bool starts_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0) != 0x80; }

std::string shown(std::string_view stretch) {
  std::string text(stretch);
  std::ranges::replace(text, '\t', ' ');
  return printable(text);
}

}  // namespace

void fail_at(std::string_view text, std::string_view place, std::string_view message) {
  constexpr std::size_t reach = 60;
  const auto offset = static_cast<std::size_t>(place.data() - text.data());
  std::size_t line = 1;
  std::size_t first = 0;
  for (std::size_t i = 0; i < offset; ++i) {
    if (text[i] != '\n' && (text[i] != '\r' || text.substr(i + 1).starts_with('\n'))) continue;
    ++line;
    first = i + 1;
  }
  const auto last = std::min(text.find_first_of("\r\n", offset), text.size());
  auto from = offset - std::min(offset - first, reach);
  auto to = std::min(last, offset + reach);
  while (from < offset && !starts_character(text[from])) ++from;
  while (to > offset && to < last && !starts_character(text[to])) --to;

  const auto before = (from > first ? "..." : "") + shown(text.substr(from, offset - from));
  throw LocatedError(
      fmt::format("line {}: {}\n  {}{}{}\n  {}^", line, message, before,
                  shown(text.substr(offset, to - offset)), to < last ? "..." : "",
                  std::string(std::ranges::count_if(before, starts_character), ' ')));
}

}  // namespace headrace::parse
