// Hands the tiles of a launch to a user's code, in the same way on every device.
#pragma once

#include "core/geometry/copy.hpp"
#include "exec/device.hpp"
#include "functions/custom/custom_kernel.hpp"
#include "graph/launch.hpp"

namespace headrace::backends {

/// As `copy_strided`, in the device's memory.
using CopyStrided = std::function<void(const std::byte* from, std::byte* to,
                                       std::span<const Stride> loops, std::int64_t item_bytes)>;

/// A box that is not packed in its window goes through the workspace.
void for_each_tile(const fn::CustomKernel& kernel, const graph::Launch& launch,
                   const CopyStrided& copy, const std::function<void(Tile&)>& call);

}  // namespace headrace::backends
