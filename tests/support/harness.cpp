#include "support/harness.hpp"

#include <deque>

#include "backends/cpu/device.hpp"
#include "engine/access.hpp"
#include "engine/head_start_run.hpp"
#include "exec/pipeline/cold.hpp"
#include "graph/build/elementwise.hpp"
#include "io/arrays/memory.hpp"
#include "plan/planner.hpp"
#include "plan/tile/longer_reads.hpp"

namespace headrace::test {
namespace {

std::vector<plan::Output> outputs_of(const std::vector<Array>& arrays, const Setup& setup) {
  std::vector<plan::Output> outputs;
  for (const auto& array : arrays) {
    auto layout = io::memory_layout(array.dtype(), array.shape());
    layout.in_memory = setup.outputs_in_place;
    layout.files = setup.output_files;
    outputs.push_back({graph::as_array(node_of(array)), layout});
  }
  return outputs;
}

plan::Machine machine_with(exec::Device& device, const Setup& setup) {
  plan::Machine machine{{},
                        setup.budget,
                        setup.threads,
                        setup.streams,
                        setup.tile_bytes,
                        setup.always_decode,
                        setup.always_decode};
  for (const auto* each : devices_with(device))
    machine.devices.push_back(std::make_shared<plan::DeviceModel>(each->model()));
  machine.ranks = setup.ranks * setup.gpus;
  machine.gpus = setup.gpus;
  return machine;
}

}  // namespace

std::vector<exec::Device*> devices_with(exec::Device& device) {
  static const auto host = cpu::make_device();
  return device.model().has_own_memory ? std::vector{host.get(), &device} : std::vector{&device};
}

plan::Plan plan_for(const std::vector<Array>& arrays, exec::Device& device, const Setup& setup) {
  const auto outputs = outputs_of(arrays, setup);
  const auto machine = machine_with(device, setup);
  auto plan = setup.choices ? plan::make_plan_again(outputs, machine, *setup.choices)
                            : plan::make_plan(outputs, machine, setup.skipped);
  if (setup.suits_cold_inputs) exec::suit_to_cold_inputs(plan, machine, {});
  plan::suit_to_cache(plan, machine, setup.cache_bytes);
  return plan;
}

std::optional<plan::HeadStart> head_start_for(const std::vector<Array>& arrays,
                                              exec::Device& device, const Setup& setup,
                                              plan::Plan& plan) {
  const auto outputs = outputs_of(arrays, setup);
  auto cores = machine_with(*devices_with(device)[0], setup);
  // So that its tiles and blocks are not the device's.
  cores.tile_bytes = cores.tile_bytes * 3 / 5;
  auto head_start = plan::head_start_for(outputs, cores, plan::make_plan(outputs, cores), plan);
  return head_start && plan::leave_room(plan, *head_start) ? head_start : std::nullopt;
}

std::vector<Bytes> compute(const std::vector<Array>& arrays, exec::Device& device,
                           const Setup& setup,
                           const std::function<void(exec::Execution&, const plan::Plan&)>& drive,
                           exec::Control control, const std::filesystem::path& scratch) {
  auto plan = plan_for(arrays, device, setup);
  const auto head_start =
      setup.head_start ? head_start_for(arrays, device, setup, plan) : std::nullopt;
  std::vector<Bytes> results;
  std::deque<io::MemorySink> sinks;
  std::vector<Sink*> pointers;
  for (const auto& array : arrays) {
    // Filled, so that an element that is never written shows.
    auto& bytes = results.emplace_back(array.nbytes(), std::byte{0x5a});
    pointers.push_back(&sinks.emplace_back(bytes.data(), array.dtype()));
  }
  std::deque<exec::Pools> pools;
  std::vector<exec::Pools*> of_gpus(setup.gpus);
  for (auto& each : of_gpus) {
    each = &pools.emplace_back(devices_with(device));
    each->reserve(plan, setup.budget);
  }
  std::optional<HeadStartRun> cores;
  if (head_start) {
    pools.emplace_back(std::vector{devices_with(device)[0]})
        .reserve(head_start->plan, setup.budget);
    cores.emplace(*head_start, pools.back(), pointers, control);
  }
  try {
    exec::Execution execution(plan, of_gpus, pointers, scratch, control);
    drive ? drive(execution, plan) : execution.run_all();
  } catch (const Cancelled&) {
    if (cores) cores->wait();
    throw;
  }
  if (cores) cores->wait();
  return results;
}

}  // namespace headrace::test
