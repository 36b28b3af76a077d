#include "plan/device.hpp"

#include <algorithm>
#include <climits>

#include "core/errors.hpp"

namespace headrace::plan {
namespace {

template <class Work>
using Workspace = std::function<std::optional<std::int64_t>(const Work&)>;

template <class Work>
Workspace<Work> for_both(const Workspace<Work>& a, const Workspace<Work>& b) {
  if (!a || !b) return {};
  return [a, b](const Work& work) {
    const auto [first, second] = std::pair(a(work), b(work));
    return first && second ? std::max(first, second) : std::nullopt;
  };
}

template <class Work>
using Ability = std::function<bool(const Work&)>;

template <class Work>
Ability<Work> on_both(const Ability<Work>& a, const Ability<Work>& b) {
  if (!a || !b) return a ? a : b;
  return [a, b](const Work& work) { return a(work) && b(work); };
}

}  // namespace

DevicePtr common_model(const std::vector<DevicePtr>& gpus) {
  if (gpus.size() == 1) return gpus[0];
  auto common = *gpus.at(0);
  common.ordinal = INT_MIN;
  for (const auto& other : std::span(gpus).subspan(1)) {
    if (other->shares_host_memory != common.shares_host_memory)
      fail<ResourceError>("{} and {} cannot share a run, as only one has memory of its own",
                          gpus[0]->name, other->name);
    common.name += ',' + other->name;
    common.workspace_bytes = [ours = common.workspace_bytes, other](const Computation& work) {
      return std::max(ours(work), other->workspace_bytes(work));
    };
    common.implements = on_both(common.implements, other->implements);
    common.implements_fused = on_both(common.implements_fused, other->implements_fused);
    common.decoder_bytes = for_both(common.decoder_bytes, other->decoder_bytes);
    common.encoder_bytes = for_both(common.encoder_bytes, other->encoder_bytes);
    common.lacks_arithmetic |= other->lacks_arithmetic;
    common.most_bytes = std::min(common.most_bytes, other->most_bytes);
  }
  return std::make_shared<DeviceModel>(std::move(common));
}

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
