#pragma once

#include "backends/cpu/executable.hpp"
#include "backends/cpu/target.hpp"
#include "functions/ndimage/stencil_kernel.hpp"

namespace headrace::cpu {

/// Copies a patch of the tile, with its halo and what lies beyond the array, into the workspace.
/// There every tap is a fixed offset, and one vector loop serves edges and interior alike.
std::unique_ptr<Executable> prepare(const fn::StencilKernel& kernel, const Target& target);

}  // namespace headrace::cpu
