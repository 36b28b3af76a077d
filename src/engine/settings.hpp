// An engine's options: their defaults, their limits, and what an output records of them.
#pragma once

#include <headrace/engine.hpp>

#include "exec/backend.hpp"
#include "plan/plan.hpp"
#include "platform/host.hpp"

namespace headrace {

/// With the environment's defaults filled in. Throws ProgramError for a value that is out of range.
EngineOptions completed(EngineOptions options);

/// What the engine may take of its node.
platform::Host host_of(const EngineOptions& options);
int cores_of(const EngineOptions& options);
int threads_of(const EngineOptions& options);

/// The GPUs that the engine would take, and how many ranks take each.
struct GpuSeat {
  const exec::Backend* backend = nullptr;
  std::vector<int> ordinals{0};
  bool has_cores = false;  ///< Whether those are to take a part too.
  int takers = 1;
};
GpuSeat seat_of(const EngineOptions& options, const exec::Backend& backend);
/// The one that the options name, or else all.
std::vector<const exec::Backend*> backends_for(const EngineOptions& options);

/// Those that a device such as "NAME", "NAME:1" or a list names, if it names any, and of one kind.
std::optional<GpuSeat> named_gpu(std::string_view device);

/// What a plan follows from, besides the graph, as numbers that checkpoints record. Less is safer
/// for each, so ranks agree on the least.
Shape numbers_of(const plan::Machine& machine);
/// It leaves the devices and the ranks as they are.
void adopt_numbers(plan::Machine& machine, const Shape& numbers);
inline bool is_for_gpu(const Shape& numbers) { return numbers.at(0) != 0; }
/// How many processes share the run.
int processes_in(const Shape& numbers);
/// The name of the back end that they are for, or "cpu".
std::string backend_in(const Shape& numbers);

/// All that decides the bits of a result, besides the program, its inputs and the version.
std::string settings_json(const EngineOptions& options, std::string_view device,
                          const plan::Machine& machine);

}  // namespace headrace
