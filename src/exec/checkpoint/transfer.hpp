// Copies between the host and a device that are no part of a pipeline.
#pragma once

#include "exec/device.hpp"
#include "io/commit/record.hpp"

namespace headrace::exec {

/// Saves or loads memory that the device's kernels use, and that none is using.
void save_or_load(Device& device, io::Record& record, std::byte* address, std::int64_t bytes);

/// Writes an array in the device's memory. What it is given must lie in `Device::allocate_host`'s.
std::shared_ptr<Sink> uploading_sink(Device& device, std::byte* address, DType dtype);

}  // namespace headrace::exec
