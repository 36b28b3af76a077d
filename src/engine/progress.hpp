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
      auto& latest = iterations_.emplace_back(
          iterations_.empty() ? graph::Iteration{} : graph::Iteration(iterations_.back()));
      for (const auto* part : pass.parts()) {
        for (const auto& operand : part->operands) {
          const auto* node =
              operand.stores.empty() ? nullptr : plan.stores[operand.stores[0]].origin.get();
          if (node != nullptr && node->iteration.number > 0 &&
              (node->iteration.count != latest.count || node->iteration.number > latest.number))
            latest = node->iteration;
        }
      }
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
            resumed,
            iterations_[pass].number,
            iterations_[pass].count};
  }

 private:
  std::vector<double> before_{0};
  std::vector<graph::Iteration> iterations_;
};

}  // namespace headrace
