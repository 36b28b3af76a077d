#pragma once

#include "functions/ndimage/stencil_kernel.hpp"

namespace headrace::fn {

/// A GPU's form of a stencil's method, whose time grows little or not at all with the window. There
/// is none if going tap by tap is as fast, or all that fits.
std::optional<Kernel::Substitute> by_wide_method(const StencilKernel& kernel, const NodePtr& x,
                                                 const Limits& limits);

}  // namespace headrace::fn
