#include "specs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <headrace/headrace.hpp>

namespace headrace::command {
namespace {

constexpr auto npos = std::string::npos;

bool has_hdf5_extension(const std::filesystem::path& path) {
  constexpr std::array<std::string_view, 9> extensions{".h5",  ".hdf5", ".hdf", ".he5", ".nc",
                                                       ".nc4", ".nxs",  ".mat", ".cxi"};
  auto extension = path.extension().string();
  for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return std::ranges::count(extensions, extension) != 0;
}

std::size_t end_of_file(const std::string& text) {
  std::error_code absent;
  for (auto end = text.size(); end != npos && end > 0; end = text.rfind(':', end - 1)) {
    if (std::filesystem::is_regular_file(text.substr(0, end), absent)) return end;
  }
  const auto marked = text.rfind(":/");
  const auto colon = marked != npos ? marked : text.rfind(':');
  const bool in_a_path =
      colon != npos && has_hdf5_extension(text) && !has_hdf5_extension(text.substr(0, colon));
  return colon == npos || in_a_path ? text.size() : colon;
}

}  // namespace

std::vector<std::string> split_list(std::string_view text) {
  if ((text.starts_with('(') && text.ends_with(')')) ||
      (text.starts_with('[') && text.ends_with(']'))) {
    text = text.substr(1, text.size() - 2);
    if (text.ends_with(',')) text.remove_suffix(1);  // As in Python's (5,).
  }
  std::vector<std::string> items;
  for (std::size_t start = 0, end = 0; end != npos; start = end + 1) {
    end = text.find(',', start);
    auto& item = items.emplace_back(text.substr(start, end - start));
    item.erase(item.find_last_not_of(' ') + 1).erase(0, item.find_first_not_of(' '));
  }
  return items;
}

std::pair<std::string, std::string> split_binding(const std::string& text, std::string_view flag,
                                                  std::string_view form) {
  const auto sign = text.find('=');
  if (sign == npos || sign == 0 || sign + 1 == text.size()) {
    throw ProgramError(fmt::format("{} takes {}, not '{}'", flag, form, printable(text)));
  }
  return {text.substr(0, sign), text.substr(sign + 1)};
}

std::string with_home(std::string path) {
  if (const char* home = std::getenv("HOME"); home != nullptr && path.starts_with("~/"))
    path.replace(0, 1, home);
  return path;
}

std::filesystem::path plain_dataset(const std::string& dataset) {
  return ("/" / std::filesystem::path(dataset)).lexically_normal();
}

Location locate(std::string text) {
  text = with_home(std::move(text));  // Not every shell expands a tilde after NAME=.
  const auto end = end_of_file(text);
  return {text.substr(0, end), end == text.size() ? "" : text.substr(end + 1)};
}

}  // namespace headrace::command
