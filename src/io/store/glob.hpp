#pragma once

#include <filesystem>
#include <vector>

namespace headrace::io {

/// Runs of digits compare as numbers, so "f2" comes before "f10".
bool in_natural_order(std::string_view a, std::string_view b);

/// The files that match a shell's pattern, less those in `except`, in natural order. A path that
/// exists, or has no wildcard, is itself. Throws InputError if there is none.
std::vector<std::filesystem::path> expand_glob(const std::filesystem::path& pattern,
                                               const std::vector<std::filesystem::path>& except);

}  // namespace headrace::io
