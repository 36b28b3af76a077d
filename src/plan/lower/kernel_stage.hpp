#pragma once

#include "plan/lower/lower.hpp"

namespace headrace::plan {

/// The stage that runs an operation's kernel. Its operands are the windows of the inputs, those of
/// the outputs, and that of any state which it carries.
Pass kernel_stage(const Lowered& lowered, const Target& target);

}  // namespace headrace::plan
