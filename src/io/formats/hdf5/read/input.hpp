// Opening datasets. These throw InputError.
#pragma once

#include "core/types/stored.hpp"

namespace headrace::io::hdf5 {

/// Of files that are joined along their first axis. It is by time only where they have times.
enum class Order : std::uint8_t { as_given, by_time };

/// One dataset, or that of each file, joined. With no name, the first file's only numeric one.
StoredPtr open_datasets(const std::vector<std::filesystem::path>& files, std::string_view name,
                        const OpenOptions& options, Order order = Order::as_given);

/// Null unless it holds strings.
Texts open_texts(const std::filesystem::path& file, const std::string& path);

/// The coordinate that a scale with one axis holds, if it can be read.
Dimension open_scale(const std::filesystem::path& file, const std::string& path);

}  // namespace headrace::io::hdf5
