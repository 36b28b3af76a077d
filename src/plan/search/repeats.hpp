// What keeps the planning of a long program in proportion to its length.
#pragma once

#include "plan/lower/lower.hpp"
#include "plan/plan.hpp"

namespace headrace::plan {

/// Has a result stored wherever a chain of kernels grows too long for one pass. Revising would find
/// such cuts too, but by halving, and would plan the whole chain again for each level of that.
void cut_long_chains(const std::vector<Output>& outputs, StorageChoices& choices);

/// The choices for passes that have been cut up already. Those of a repeated step differ in nothing
/// but their stores, and most passes stay the same from one attempt to the next.
class PassCache {
 public:
  /// Empty unless all that decides the pass's choices is plain to see. It is not cut up yet.
  static std::string key_of(const Pass& pass, const std::vector<Store>& stores, const Budget& room);

  const PassChoices* find(const std::string& key) const;
  void add(const std::string& key, PassChoices choices);

 private:
  std::map<std::string, PassChoices> known_;
};

}  // namespace headrace::plan
