#pragma once

#include "plan/plan.hpp"

namespace headrace::plan {

/// The bytes, as decoded, that the kernel reads and writes over the whole pass.
std::int64_t moved_bytes(const Pass& pass);

std::string memory_text(const Budget& memory, const Machine& machine);

/// Each pass in words, one indented line for each fact. `launch` says how the device runs a kernel.
std::string explain(const Plan& plan, const Machine& machine,
                    const std::function<std::string(const Pass&)>& launch);

}  // namespace headrace::plan
