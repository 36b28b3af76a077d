#pragma once

#include <headrace/inspect.hpp>

#include "io/formats/transaction.hpp"

namespace headrace::io {

/// One array, or that of each file, joined. With no name, the first file's only numeric one.
/// Throws InputError.
StoredPtr open_arrays(const std::vector<std::filesystem::path>& files, std::string_view name,
                      const OpenOptions& options);
/// The same for a path or a pattern, whose files join in the order of their times.
StoredPtr open_matching(const std::filesystem::path& pattern, std::string_view name,
                        const OpenOptions& options);
/// What a run has written. If its format cannot be read, it has attributes and no elements.
StoredPtr open_output(const std::filesystem::path& file, std::string_view name,
                      const OpenOptions& options);

/// Strings, or rows of characters as strings. Its texts are null if they are too many to hold.
TextArray open_texts(const std::filesystem::path& file, const DatasetInfo& info);

}  // namespace headrace::io
