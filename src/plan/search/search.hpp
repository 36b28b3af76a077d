// Tries ways to store, group and cut up a graph's work, and keeps the one that the cost model
// rates best among those that fit.
#pragma once

#include "plan/lower/lower.hpp"

namespace headrace::plan {

struct Shortfall {
  Budget need;          ///< What the passes of this graph need at least.
  std::string cause{};  ///< Words to end a message with, or none.
};

/// Fills in the choices, for outputs that have been rewritten. `skipped` may name its steps
/// "traffic", "rounds", "variations" and "last resort", which may read its inputs many times.
/// If they do not fit, it says so instead.
std::optional<Shortfall> search(const std::vector<Output>& outputs, const Machine& machine,
                                const std::set<std::string>& skipped, Choices& choices);

}  // namespace headrace::plan
