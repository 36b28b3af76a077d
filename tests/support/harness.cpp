#include "support/harness.hpp"

#include <deque>

#include "backends/cpu/device.hpp"
#include "engine/access.hpp"
#include "exec/pipeline/cold.hpp"
#include "graph/build/elementwise.hpp"
#include "io/arrays/memory.hpp"
#include "plan/planner.hpp"
#include "plan/tile/longer_reads.hpp"

namespace headrace::test {

std::vector<exec::Device*> devices_with(exec::Device& device) {
  static const auto host = cpu::make_device();
  return device.model().has_own_memory ? std::vector{host.get(), &device} : std::vector{&device};
}

plan::Plan plan_for(const std::vector<Array>& arrays, exec::Device& device, const Setup& setup) {
  std::vector<plan::Output> outputs;
  for (const auto& array : arrays) {
    auto layout = io::memory_layout(array.dtype(), array.shape());
    layout.in_memory = setup.outputs_in_place;
    layout.files = setup.output_files;
    outputs.push_back({graph::as_array(node_of(array)), layout});
  }
  plan::Machine machine{{},
                        setup.budget,
                        setup.threads,
                        setup.streams,
                        setup.tile_bytes,
                        setup.always_decode,
                        setup.always_decode};
  for (const auto* each : devices_with(device))
    machine.devices.push_back(std::make_shared<plan::DeviceModel>(each->model()));
  machine.ranks = setup.ranks;
  auto plan = setup.choices ? plan::make_plan_again(outputs, machine, *setup.choices)
                            : plan::make_plan(outputs, machine, setup.skipped);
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
  std::deque<io::MemorySink> sinks;
  std::vector<Sink*> pointers;
  for (const auto& array : arrays) {
    // Filled, so that an element that is never written shows.
    auto& bytes = results.emplace_back(array.nbytes(), std::byte{0x5a});
    pointers.push_back(&sinks.emplace_back(bytes.data(), array.dtype()));
  }
  exec::Pools pools(devices_with(device));
  pools.reserve(plan, setup.budget);
  exec::Execution execution(plan, pools, pointers, scratch, control);
  drive ? drive(execution, plan) : execution.run_all();
  return results;
}

}  // namespace headrace::test
