// An engine's options: their defaults, their limits, and what an output records of them.
#pragma once

#include <headrace/engine.hpp>

#include "exec/host.hpp"
#include "plan/plan.hpp"

namespace headrace {

/// With the environment's defaults filled in. Throws ProgramError for a value that is out of range.
EngineOptions completed(EngineOptions options);

/// What the engine may take of its node.
exec::Host host_of(const EngineOptions& options);
int cores_of(const EngineOptions& options);
int threads_of(const EngineOptions& options);

/// The GPU that the engine would take, and how many ranks take that one.
struct GpuSeat {
  int ordinal = 0;
  int takers = 1;
};
GpuSeat gpu_seat_of(const EngineOptions& options);

/// Of the GPU that a device such as "cuda:1" names.
std::optional<int> cuda_ordinal(std::string_view device);

/// What a plan follows from, besides the graph, as numbers that checkpoints record. Less is safer
/// for each, so ranks agree on the least.
Shape numbers_of(const plan::Machine& machine);
void adopt_numbers(plan::Machine& machine, const Shape& numbers);

/// All that decides the bits of a result, besides the program, its inputs and the version.
std::string settings_json(const EngineOptions& options, std::string_view device,
                          const plan::Machine& machine);

}  // namespace headrace
