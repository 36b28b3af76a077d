// The kernels for which this back end has code of its own. Any other brings its own, in `run`.
#pragma once

#include "backends/cpu/executable.hpp"
#include "backends/cpu/target.hpp"

namespace headrace::cpu {

std::unique_ptr<Executable> executable_of(const plan::Computation& computation,
                                          const Target& target);

}  // namespace headrace::cpu
