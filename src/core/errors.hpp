#pragma once

#include <fmt/format.h>

#include <headrace/error.hpp>
#include <headrace/text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

/// Throws an error with a formatted message. Text from users or files goes through `printable`.
template <class E, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw E(fmt::format(format, std::forward<Args>(args)...));
}

/// `printable` of each line, with tabs as spaces.
std::string printable_lines(std::string_view text);

/// Of ASCII letters only.
std::string lower_case(std::string_view text);

/// The first twenty names, printable and with commas between them, or "none".
std::string listed(const std::vector<std::string>& names);

/// What `errno` says.
std::string system_message(int code);

}  // namespace headrace
