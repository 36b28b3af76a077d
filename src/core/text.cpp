#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <headrace/text.hpp>

#include "core/errors.hpp"

namespace headrace {
namespace {

/// Bytes in one `unit`, or 0 if it is no unit.
double unit_bytes(std::string unit) {
  std::erase(unit, ' ');
  unit = lower_case(unit);
  if (unit.empty() || unit == "b") return 1;
  const auto prefix = std::string_view("kmgtp").find(unit[0]);
  const auto rest = unit.substr(1);
  if (prefix == std::string_view::npos) return 0;
  if (rest == "b") return std::pow(1000, prefix + 1);
  return rest.empty() || rest == "i" || rest == "ib" ? std::pow(1024, prefix + 1) : 0;
}

}  // namespace

std::uint64_t parse_bytes(std::string_view text) {
  const auto digits = text.substr(std::min(text.find_first_not_of(' '), text.size()));
  const char* last = digits.data() + digits.size();
  double number = 0;
  const auto parsed = std::from_chars(digits.data(), last, number);
  const double bytes = number * unit_bytes(std::string(parsed.ptr, last));
  if (!(bytes >= 1 && bytes < 0x1p62)) {
    fail<ProgramError>("'{}' is not a size; write it as 512MiB, 2G or 1.5GB", printable(text));
  }
  return static_cast<std::uint64_t>(bytes);
}

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto size = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; size >= 1024; ++unit) size /= 1024;
  return fmt::format("{:.{}g} {}", size, size < 999.5 ? 3 : 4, units.at(unit));
}

std::string printable(std::string_view text) {
  // fmt's debug format does the escaping. Its quotes, and its escapes of quotes and backslashes,
  // are undone, so that the function can be applied twice.
  const auto quoted = fmt::format("{:?}", text);
  std::string result;
  for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
    if (quoted[i] == '\\' && (quoted[i + 1] == '"' || quoted[i + 1] == '\\')) ++i;
    result += quoted[i];
  }
  return result;
}

}  // namespace headrace
