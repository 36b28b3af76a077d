#include "exec/prepared.hpp"

#include <algorithm>
#include <atomic>

namespace headrace::exec {
namespace {

Prepared prepare_part(const plan::Pass& part, Device& device) {
  Prepared prepared{device.prepare(part.computation)};
  for (const auto& operand : part.operands) {
    prepared.encoders.push_back(operand.encoding ? device.prepare_encoder(*operand.encoding)
                                                 : nullptr);
    prepared.decoders.push_back(operand.decoding ? device.prepare_decoder(*operand.decoding)
                                                 : nullptr);
  }
  return prepared;
}

}  // namespace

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
  std::partition(wanted.begin(), wanted.end(), [](const auto& each) {
    return each.first->kernel() != nullptr && each.first->kernel()->loads_library;
  });

  std::atomic<std::size_t> next = 0;
  const auto threads = std::clamp<std::int64_t>(std::ssize(wanted), 1, plan.compilers);
  pools.in_parallel(static_cast<int>(threads), [&](int /*worker*/) {
    try {
      for (auto i = next++; i < wanted.size(); i = next++) {
        check_stop();
        *wanted[i].second = prepare_part(*wanted[i].first, pools.of(*wanted[i].first).device);
      }
    } catch (...) {
      next = wanted.size();
      throw;
    }
  });
  return passes;
}

}  // namespace headrace::exec
