// The interpreter stores every value of a strip, and loads it again. In a long run it pays to have
// the system's compiler make one loop of a stretch of plain arithmetic, whose values then stay in
// registers. It has the same scalar bodies, and so the same bits but for those of a NaN.
#pragma once

#include "backends/cpu/kernels/deferral.hpp"

namespace headrace::cpu {

/// Consecutive instructions of a tape. Those that are no members do not depend on any.
struct Stretch {
  std::size_t first = 0;
  std::size_t end = 0;
  std::vector<std::size_t> members{};
  std::vector<std::size_t> inputs{};   ///< The other values that they read.
  std::vector<std::size_t> outputs{};  ///< The members that anything else reads.
};

/// Those that are worth compiling, in order.
std::vector<Stretch> stretches_of(const Deferral& deferral, const Target& target);

/// A `UserLoop`, whose `out` is a list of addresses.
std::string source_of(const Stretch& stretch, const std::vector<plan::Instruction>& tape);

}  // namespace headrace::cpu
