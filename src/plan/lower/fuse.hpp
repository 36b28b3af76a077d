#pragma once

#include "plan/lower/group.hpp"

namespace headrace::plan {

/// One pass that computes the group, with its kernel, operands and stages but no grids yet.
/// Broadcast operands stay on the device for the whole pass while together they take up to
/// `resident_bytes`.
Pass fuse(const Lowered& lowered, const Group& group, const DevicePtr& device,
          std::int64_t resident_bytes);

/// The kernel that it would give some targets that are not a kernel's stage.
FusedKernel fused_kernel(const Lowered& lowered, const Group& targets, const DeviceModel& device);

}  // namespace headrace::plan
