#pragma once

#include "cpu/target.hpp"
#include "exec/device.hpp"

namespace headrace::cpu {

std::unique_ptr<exec::Device> make_device(const Target& target = *supported_targets().front());

}  // namespace headrace::cpu
