// The stage that computes a node from windows: its kernel, and what that needs of each window.
#pragma once

#include "plan/lower.hpp"

namespace headrace::plan {

/// The operands are each argument's window, the result's, and for a scan what it carries.
Pass windowed_stage(const Lowered& lowered, const Target& target, const Machine& machine);

/// The axes of its result that a kernel can only compute whole.
AxisSet whole_axes_of(const Kernel& kernel);

}  // namespace headrace::plan
