// Questions about what lowering gave.
#include "plan/lower/lower.hpp"

namespace headrace::plan {

std::vector<std::size_t> Lowered::values_for(const std::vector<std::size_t>& chosen) const {
  std::set<std::size_t> needed;
  std::vector<std::size_t> pending;
  for (const auto target : chosen) {
    pending.push_back(targets[target].value);
    if (const auto label = targets[target].label) pending.push_back(*label);
    pending.insert(pending.end(), targets[target].others.begin(), targets[target].others.end());
  }
  while (!pending.empty()) {
    const auto next = pending.back();
    pending.pop_back();
    if (!needed.insert(next).second) continue;
    const auto& arguments = values[next].instruction.arguments;
    pending.insert(pending.end(), arguments.begin(), arguments.end());
  }
  return {needed.begin(), needed.end()};
}

std::vector<std::size_t> Lowered::stages_for(const std::vector<std::size_t>& chosen) const {
  std::set<std::size_t> stages;
  for (auto readers = chosen; !readers.empty();) {
    for (const auto number : values_for(std::exchange(readers, {}))) {
      if (!values[number].view) continue;
      for (const auto stage : fillers[values[number].store]) {
        if (stages.insert(stage).second) readers.push_back(stage);
      }
    }
  }
  return {stages.begin(), stages.end()};
}

std::vector<Load> Lowered::loads_for(std::vector<std::size_t> chosen) const {
  std::vector<Load> loads;
  const auto add_bases = [&](std::size_t store) {
    loads.insert(loads.end(), stores[store].bases.begin(), stores[store].bases.end());
  };
  for (const auto target : chosen) add_bases(targets[target].stores[0]);
  for (const auto stage : stages_for(chosen)) chosen.push_back(stage);
  for (const auto number : values_for(chosen)) {
    const auto& value = values[number];
    if (!value.view) continue;
    loads.push_back({value.store, *value.view});
    if (stores[value.store].place == Place::derived) add_bases(value.store);
  }
  return loads;
}

}  // namespace headrace::plan
