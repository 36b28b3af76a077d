#pragma once

#include "core/types/stored.hpp"

namespace headrace::io {

/// Of files that are joined along their first axis. It is by time only where they have times.
enum class Order : std::uint8_t { as_given, by_time };

/// One array, or that of each file, joined. With no name, the first file's only numeric one.
/// Throws InputError.
StoredPtr open_arrays(const std::vector<std::filesystem::path>& files, std::string_view name,
                      const OpenOptions& options, Order order = Order::as_given);

}  // namespace headrace::io
