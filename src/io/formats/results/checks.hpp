// What every format asks of an output's name and options. These throw ProgramError.
#pragma once

#include "io/formats/transaction.hpp"

namespace headrace::io {

/// With one slash before each name, and so empty for the root.
std::string normal_path(std::string_view path);
/// With its last slash.
std::string group_of(const std::string& path);
/// Whether the first of two normal paths is the second, or lies in it.
bool lies_within(const std::string& path, const std::string& group);

/// With a length for each -1, and none beyond the array's.
Shape checked_chunks(Shape chunks, const graph::Node& node, std::string_view path);
/// Its `dims` and `coords`.
void check_labels(const StorageOptions& options, const graph::Node& node, std::string_view path);

}  // namespace headrace::io
