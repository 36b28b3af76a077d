// Estimates what a pass with stages costs when it is cut into given blocks, as cost.hpp does for
// pieces.
#pragma once

#include "plan/cost/pieces.hpp"

namespace headrace::plan {

/// What a pass or one of its stages does over a whole sweep.
struct Workload {
  Shape step;             ///< The box that it usually computes at once.
  double elements = 1;    ///< In all.
  double redecoding = 1;  ///< How often it decodes a chunk.
  double flow_ns = 0;
};

class SweepCost {
 public:
  /// `flows` are those of each stage, and then of the pass. It refers to all three.
  SweepCost(const Pass& pass, const std::vector<std::vector<Flow>>& flows, const Machine& machine)
      : pass_(pass), flows_(flows), machine_(machine) {}

  Workload workload_of(const Sweep& sweep, std::size_t part) const;
  /// That all workers together spend.
  double nanoseconds(const Sweep& sweep) const;

 private:
  const Pass& pass_;
  const std::vector<std::vector<Flow>>& flows_;
  const Machine& machine_;
};

}  // namespace headrace::plan
