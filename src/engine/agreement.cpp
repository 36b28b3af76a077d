#include "engine/agreement.hpp"

#include "core/errors.hpp"
#include "graph/identity.hpp"
#include "plan/tile/division.hpp"

namespace headrace {
namespace {

void require_same(exec::Communicator& communicator, const std::string& mine,
                  std::string_view what) {
  const auto all = gather(communicator, mine);
  if (const auto other = std::ranges::adjacent_find(all, std::not_equal_to()); other != all.end())
    fail<ProgramError>("ranks {} and {} have different {}", other - all.begin(),
                       other - all.begin() + 1, what);
}

}  // namespace

Placement place_together(exec::Communicator& communicator, Devices& devices,
                         Destinations& destinations, Devices::Request request) {
  auto machine = devices.host();
  // What cannot be put together, each rank computes for itself.
  machine.ranks = request.ranks = destinations.is_on_host() ? communicator.size() : 1;
  if (!destinations.is_on_host() && !destinations.files().empty())
    throw ProgramError("a run that ranks share cannot write both to files and to a GPU's memory");
  request.outputs = destinations.planned_for(machine);
  request.counts_steps = true;
  const auto roots = roots_of(request.outputs);
  require_same(communicator,
               graph::fingerprint(roots, graph::Inputs::by_label) + destinations.identity(),
               "programs, inputs or outputs");
  const auto seeds = gather(communicator, graph::fresh_seeds(roots))[0];

  const bool runs = std::exchange(request.runs, false);
  const auto own = devices.place(request);
  auto least = numbers_of(own.machine);
  for (auto& numbers : gather(communicator, least)) {
    if (backend_in(numbers) != backend_in(least)) numbers[0] = 0;
    std::ranges::transform(least, numbers, least.begin(), std::ranges::min);
  }
  adopt_numbers(machine, least);
  request.outputs = with_seeds(destinations.planned_for(machine), seeds);
  request.runs = runs;
  auto placement = devices.place_as(request, least);
  placement.reason = is_for_gpu(least) == own.plan.device->has_own_memory
                         ? own.reason
                         : "since another rank takes no GPU of this kind";
  require_same(communicator, plan::outline(placement.plan),
               "plans, as their GPUs or libraries differ");
  return placement;
}

}  // namespace headrace
