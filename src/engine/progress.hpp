#pragma once

#include <cmath>
#include <headrace/engine.hpp>

#include "plan/explain.hpp"

namespace headrace {

/// Turns the share of one pass into that of the run, weighing passes by their bytes.
class ProgressMeter {
 public:
  explicit ProgressMeter(const plan::Plan& plan) {
    for (const auto& pass : plan.passes) {
      before_.push_back(before_.back() + static_cast<double>(std::max(plan::moved_bytes(pass),
                                                                      element_count(pass.domain))));
    }
  }

  double fraction(std::size_t pass, double share) const {
    return std::lerp(before_[pass], before_[pass + 1], share) / before_.back();
  }

  Progress progress(std::size_t pass, double share, double seconds, double resumed) const {
    const double done = fraction(pass, share);
    return {done,
            static_cast<std::uint64_t>(std::max(done - resumed, 0.0) * before_.back()),
            seconds,
            pass + 1,
            before_.size() - 1,
            resumed};
  }

 private:
  std::vector<double> before_{0};
};

}  // namespace headrace
