#include "plan/device.hpp"

#include <algorithm>
#include <headrace/error.hpp>

namespace headrace::plan {

std::size_t Machine::device_for(const graph::Kernel& kernel) const {
  auto number = devices.size() - 1;
  while (number > 0 && !devices[number]->implements(kernel)) --number;
  return number;
}

graph::Limits Machine::limits_on(const DeviceModel& device, bool may_fall_back) const {
  graph::Limits limits{device.has_own_memory, threads,     tile_bytes,
                       budget.host / 2,       budget.host, budget.host / 8 / threads};
  if (device.has_own_memory) {
    const auto fit = [&](std::int64_t& on_host, std::int64_t own) {
      on_host = may_fall_back ? std::min(on_host, own) : own;
    };
    fit(limits.window_bytes, budget.device / 4 * 3);
    fit(limits.table_bytes, std::min(budget.host, budget.device));
    fit(limits.workspace_bytes, budget.device / 32);
  }
  for (auto* bytes : {&limits.window_bytes, &limits.table_bytes}) {
    if (tile_bytes > 0) *bytes = std::min(*bytes, 256 * tile_bytes);
  }
  return limits;
}

void Machine::check_stop() const {
  if (stop.stop_requested()) throw Cancelled();
}

}  // namespace headrace::plan
