#pragma once

#include "exec/device.hpp"
#include "storage/record.hpp"

namespace headrace::exec {

/// Saves or loads memory that the device's kernels use, and that none is using.
void save_or_load(Device& device, storage::Record& record, std::byte* address, std::int64_t bytes);

}  // namespace headrace::exec
