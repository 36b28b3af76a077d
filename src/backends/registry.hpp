// The back ends of this build. All else knows them only through `exec::Backend` and `exec::Device`.
#pragma once

#include "exec/backend.hpp"

namespace headrace::backends {

/// The host's cores. `cache` is for the functions that users give as source.
std::unique_ptr<exec::Device> open_host(std::filesystem::path cache);
/// Its loops, and the libraries that it loads.
std::string host_instructions();
std::vector<Finding> host_libraries();

/// Those for GPUs, in the order in which `auto` tries them. The users' own GPU memory is the
/// first's. Checkpoints record a position in this list, so a new one goes last.
std::span<const exec::Backend* const> gpus();

}  // namespace headrace::backends
