// Checks for overflow take several loops, and nearly always find nothing. The loop of the
// arithmetic itself can tell for almost nothing whether any element of a strip has wrapped around,
// so the checks that can fail only then are run only then.
#pragma once

#include "backends/cpu/target.hpp"
#include "plan/lower/fused.hpp"

namespace headrace::cpu {

struct Deferral {
  plan::FusedKernel kernel;        ///< What only those checks need comes last.
  std::size_t first_deferred = 0;  ///< From here on, it is needed only if a watched value wraps.
  std::vector<bool> watched{};     ///< For each instruction.
};

/// Nothing for a function that is never watched.
std::optional<Arithmetic> arithmetic_of(std::string_view function);

Deferral defer_checks(const plan::FusedKernel& kernel);

}  // namespace headrace::cpu
