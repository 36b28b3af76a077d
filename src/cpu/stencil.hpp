#pragma once

#include "cpu/executable.hpp"
#include "cpu/target.hpp"

namespace headrace::cpu {

/// Copies a patch of the tile, with its halo and what lies beyond the array, into the workspace.
/// There every tap is a fixed offset, and one vector loop serves edges and interior alike.
std::unique_ptr<Executable> prepare(const plan::StencilKernel& kernel, const Target& target);

}  // namespace headrace::cpu
