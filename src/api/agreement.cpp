#include "api/agreement.hpp"

#include "core/errors.hpp"
#include "expr/identity.hpp"
#include "plan/division.hpp"

namespace headrace {
namespace {

void require_same(exec::Team& team, const std::string& mine, std::string_view what) {
  const auto all = gather(team, mine);
  if (const auto other = std::ranges::adjacent_find(all, std::not_equal_to()); other != all.end())
    fail<ProgramError>("ranks {} and {} have different {}", other - all.begin(),
                       other - all.begin() + 1, what);
}

}  // namespace

Placement place_together(exec::Team& team, Backends& backends, Destinations& destinations,
                         Backends::Request request) {
  auto machine = backends.host();
  // What cannot be put together, each rank computes for itself.
  machine.ranks = request.ranks = destinations.is_on_host() ? team.size() : 1;
  if (!destinations.is_on_host() && !destinations.files().empty())
    throw ProgramError("a run that ranks share cannot write both to files and to a GPU's memory");
  request.outputs = destinations.planned_for(machine);
  request.counts_steps = true;
  const auto roots = roots_of(request.outputs);
  require_same(team, expr::fingerprint(roots, expr::Inputs::by_label) + destinations.identity(),
               "programs, inputs or outputs");
  const auto seeds = gather(team, expr::fresh_seeds(roots))[0];

  const bool runs = std::exchange(request.runs, false);
  const auto own = backends.place(request);
  auto least = numbers_of(own.machine);
  for (const auto& numbers : gather(team, least))
    std::ranges::transform(least, numbers, least.begin(), std::ranges::min);
  adopt_numbers(machine, least);
  request.outputs = with_seeds(destinations.planned_for(machine), seeds);
  request.runs = runs;
  auto placement = backends.place_as(request, least);
  placement.reason =
      machine.staged == own.machine.staged ? own.reason : "since another rank takes no GPU";
  require_same(team, plan::outline(placement.plan), "plans, as their GPUs or libraries differ");
  return placement;
}

}  // namespace headrace
