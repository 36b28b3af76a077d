#pragma once

#include "functions/ndimage/stencil_kernel.hpp"

namespace headrace::fn {

/// The node of a stencil by a GPU's form of its method, whose time grows little or not at all with
/// the window. It is the node itself if going tap by tap is as fast, or all that fits.
NodePtr by_wide_method(const StencilKernel& kernel, const NodePtr& node, const Limits& limits);

}  // namespace headrace::fn
