// An engine's options: their defaults, their limits, and what an output records of them.
#pragma once

#include <headrace/engine.hpp>

#include "plan/plan.hpp"

namespace headrace {

/// With the environment's defaults filled in. Throws ProgramError for a value that is out of range.
EngineOptions completed(EngineOptions options);

int threads_of(const EngineOptions& options);

/// Of the GPU that a device such as "cuda:1" names.
std::optional<int> cuda_ordinal(std::string_view device);

/// All that decides the bits of a result, besides the program, its inputs and the version.
std::string settings_json(const EngineOptions& options, std::string_view device,
                          const plan::Machine& machine);

}  // namespace headrace
