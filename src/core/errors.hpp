#pragma once

#include <fmt/format.h>

#include <headrace/error.hpp>
#include <headrace/text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

FrontEnd front_end();
/// With the front end's names in the place of the command's flags. It is not for users' text.
std::string in_own_words(std::string_view text);

/// Only the format is put into the front end's words. Text from users or files goes through
/// `printable`, as an argument.
template <class... Args>
std::string message_of(fmt::format_string<Args...> format, Args&&... args) {
  const fmt::string_view text = format;
  return fmt::vformat(in_own_words({text.data(), text.size()}), fmt::make_format_args(args...));
}

template <class E, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw E(message_of(format, std::forward<Args>(args)...));
}

/// The paths of a file, by how likely each is to be the one that was meant.
void sort_by_nearness(std::vector<std::string>& paths, std::string_view meant);

/// `printable` of each line, with tabs as spaces.
std::string printable_lines(std::string_view text);

/// Of ASCII letters only.
std::string lower_case(std::string_view text);

/// The first twenty names, printable and with commas between them, or "none".
std::string listed(const std::vector<std::string>& names);

/// What `errno` says.
std::string system_message(int code);

}  // namespace headrace
