// Sizes and names as people read and type them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)
namespace headrace {

/// Reads "512MiB", "2G" (binary) or "1.5 GB" (decimal), in any letter case. Throws ProgramError.
std::uint64_t parse_bytes(std::string_view text);

/// "1.5 GiB", to three figures.
std::string format_bytes(std::uint64_t bytes);

/// The text with control characters and invalid UTF-8 written as escapes, safe for a terminal.
std::string printable(std::string_view text);

/// Whose options errors and warnings name, in the whole process. By default it is C++.
enum class FrontEnd : std::uint8_t { command, python, cpp };
void set_front_end(FrontEnd front_end);

/// "; did you mean 'sqrt'?" for the candidate nearest to a misspelt name, or "" if none is near.
std::string did_you_mean(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace headrace
#pragma GCC visibility pop
