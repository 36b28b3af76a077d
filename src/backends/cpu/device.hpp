#pragma once

#include <filesystem>

#include "backends/cpu/target.hpp"
#include "exec/device.hpp"

namespace headrace::cpu {

/// `cache` is for the loops that it compiles.
std::unique_ptr<exec::Device> make_device(const Target& target = *supported_targets().front(),
                                          std::filesystem::path cache = {});

}  // namespace headrace::cpu
