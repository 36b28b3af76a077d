#include "support/harness.hpp"

#include <deque>

#include "api/access.hpp"
#include "exec/cold.hpp"
#include "expr/elementwise.hpp"
#include "plan/longer_reads.hpp"
#include "plan/planner.hpp"
#include "storage/memory.hpp"

namespace headrace::test {

plan::Plan plan_for(const std::vector<Array>& arrays, exec::Device& device, const Setup& setup) {
  std::vector<plan::Output> outputs;
  for (const auto& array : arrays) {
    auto layout = storage::memory_layout(array.dtype(), array.shape());
    layout.in_memory = setup.outputs_in_place;
    layout.files = setup.output_files;
    outputs.push_back({expr::as_array(node_of(array)), layout});
  }
  plan::Machine machine{
      device.staged(),
      setup.budget,
      setup.threads,
      setup.streams,
      setup.tile_bytes,
      [&](const plan::Kernel& kernel) { return device.workspace_bytes(kernel); },
      [&](const plan::Decoding& decoding) { return device.decoder_bytes(decoding); },
      setup.always_decode,
      setup.always_decode};
  machine.ranks = setup.ranks;
  auto plan = plan::make_plan(outputs, machine);
  if (setup.suits_cold_inputs) exec::suit_to_cold_inputs(plan, machine, {});
  plan::suit_to_cache(plan, machine, setup.cache_bytes);
  return plan;
}

std::vector<Bytes> compute(const std::vector<Array>& arrays, exec::Device& device,
                           const Setup& setup,
                           const std::function<void(exec::Execution&, const plan::Plan&)>& drive,
                           const exec::Control& control, const std::filesystem::path& scratch) {
  const auto plan = plan_for(arrays, device, setup);
  std::vector<Bytes> results;
  std::deque<storage::MemorySink> sinks;
  std::vector<Sink*> pointers;
  for (const auto& array : arrays) {
    // Filled, so that an element that is never written shows.
    auto& bytes = results.emplace_back(array.nbytes(), std::byte{0x5a});
    pointers.push_back(&sinks.emplace_back(bytes.data(), array.dtype()));
  }
  exec::Pools pools(device);
  pools.reserve(plan, setup.budget);
  exec::Execution execution(plan, pools, pointers, scratch, control);
  drive ? drive(execution, plan) : execution.run_all();
  return results;
}

}  // namespace headrace::test
