// Turns an engine's options into a device and the planner's view of the machine.
#pragma once

#include <headrace/engine.hpp>

#include "exec/pools.hpp"

namespace headrace {

/// With the environment's defaults filled in. Throws ProgramError for a value that is out of range.
EngineOptions completed(EngineOptions options);

std::unique_ptr<exec::Device> open_device(const EngineOptions& options);
/// Why `open_device` chose as it did.
std::string_view device_reason(const EngineOptions& options);

/// A default budget is half of what is free, the engine's own pools included.
plan::Machine describe_machine(const EngineOptions& options, const exec::Pools& pools);

/// All that decides the bits of a result, besides the program, its inputs and the version.
std::string settings_json(const EngineOptions& options, std::string_view device,
                          const plan::Machine& machine);

}  // namespace headrace
