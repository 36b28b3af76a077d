// Errors for a path that does not name one array, which say what else there is.
#pragma once

#include "io/formats/format.hpp"

namespace headrace::io {

/// With one slash before each name.
std::string plain_path(std::string_view path);

/// The datasets of a file. Only those that open are suggested.
struct Candidates {
  std::vector<std::string> paths;
  std::function<bool(const std::string&)> opens;
};

/// Throws NoSuchArray, with the nearest first.
[[noreturn]] void refuse_path(const std::filesystem::path& file, const std::string& path,
                              bool is_group, Candidates all);
/// For a file that was given without a path. Throws InputError.
[[noreturn]] void refuse_to_choose(const std::filesystem::path& file, const Candidates& all);
/// For a part that is none of these datasets and groups. Throws InputError.
[[noreturn]] void refuse_part(const std::filesystem::path& file, const Subtree& part,
                              std::vector<std::string> paths);

}  // namespace headrace::io
