#include "exec/prepared.hpp"

#include <algorithm>
#include <atomic>

namespace headrace::exec {

std::vector<std::vector<Prepared>> prepare(const plan::Plan& plan, Pools& pools,
                                           const std::function<void()>& check_stop) {
  std::vector<std::vector<Prepared>> passes(plan.passes.size());
  std::vector<std::pair<const plan::Pass*, Prepared*>> wanted;
  for (std::size_t number = 0; number < passes.size(); ++number) {
    const auto parts = plan.passes[number].parts();
    passes[number].resize(parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i)
      wanted.emplace_back(parts[i], &passes[number][i]);
  }
  // Libraries are the slowest to load, and can do so while the device's context is made.
  std::ranges::partition(wanted, [](const auto& each) { return each.first->calls_library(); });

  auto& device = pools.device();
  std::atomic<std::size_t> next = 0;
  const auto threads = std::clamp<std::int64_t>(std::ssize(wanted), 1, plan.compilers);
  pools.in_parallel(static_cast<int>(threads), [&](int /*worker*/) {
    for (auto i = next++; i < wanted.size(); i = next++) {
      check_stop();
      const auto& [part, prepared] = wanted[i];
      prepared->kernel = device.prepare(part->kernel);
      for (const auto& operand : part->operands)
        prepared->decoders.push_back(operand.decoding ? device.prepare_decoder(*operand.decoding)
                                                      : nullptr);
    }
  });
  return passes;
}

}  // namespace headrace::exec
