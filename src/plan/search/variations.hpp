// Other ways to plan a program that fits. They trade scratch or reading against memory or
// arithmetic, so only an estimate of each plan can say whether it gains.
#pragma once

#include "plan/lower/lower.hpp"
#include "plan/search/repeats.hpp"

namespace headrace::plan {

/// What planning starts from.
struct Approach {
  Budget stores{};                  ///< For keeping intermediates, rather than for streaming.
  std::int64_t resident_bytes = 0;  ///< The same for broadcast operands.
  bool improves_traffic = true;     ///< Scratch and windows take a little memory too.
  StorageChoices choices{};
  std::shared_ptr<PassCache> cache{};
};

using Variation = std::function<void(Approach&)>;

/// Those that might improve this plan, in the order in which to try them.
std::vector<Variation> variations_of(const Plan& plan, const Machine& machine);

/// Whether a plan is clearly faster than another, or spares scratch at little cost.
bool is_better(const Plan& plan, const Plan& other, const Machine& machine, double margin);

}  // namespace headrace::plan
