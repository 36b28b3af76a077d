#pragma once

#include "plan/plan.hpp"

namespace headrace::plan {

/// The bytes, as decoded, that the kernel reads and writes over the whole pass.
std::int64_t moved_bytes(const Pass& pass);

/// The pass in words, one indented line for each fact.
std::string explain(const Plan& plan, const Pass& pass);
std::string explain(const Plan& plan, const Sweep& sweep);
std::string explain(const Division& division);

}  // namespace headrace::plan
