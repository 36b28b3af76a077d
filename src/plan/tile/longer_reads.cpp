#include "plan/tile/longer_reads.hpp"

#include "plan/cost/pieces.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::plan {
namespace {

/// How many operands the pass uploads as they are stored, or 0 if it also does other traffic.
std::int64_t plain_uploads(const Pass& pass, const std::vector<Store>& stores) {
  const auto flows = flows_of(pass, stores);
  const bool plain = pass.stages.empty() && std::ranges::all_of(flows, [](const Flow& flow) {
                       return flow.operand->role == Role::read && !flow.decodes();
                     });
  return plain ? std::ssize(flows) : 0;
}

}  // namespace

bool double_reads(Pass& pass, bool join_tasks) {
  const bool copies = pass.copies();
  const bool keeps_tasks =
      !join_tasks || std::ranges::count(pass.operands, Role::state, &Operand::role) > 0;
  const Grid bounds = copies        ? pass.tiles
                      : keeps_tasks ? pass.tasks
                                    : Grid::regular(pass.domain, pass.domain);
  auto& grid = copies ? pass.pieces : pass.tiles;
  const auto cell = grid.largest_cell();
  auto axis = cell.size();
  while (axis > 0 && grid.cells()[axis - 1] == bounds.cells()[axis - 1]) --axis;
  if (axis-- == 0 || pass.codes_on_device()) return false;
  auto& cuts = grid.cuts[axis];
  const bool nests = (!copies && !keeps_tasks) || bounds.cuts[axis].period % (2 * cuts.period) == 0;
  const bool stays_contiguous =
      std::all_of(cell.begin(), cell.begin() + axis, [](auto n) { return n == 1; });
  if (!nests || !stays_contiguous) return false;
  cuts.period *= 2;
  if (!copies && !keeps_tasks) pass.tasks = pass.tiles;
  return true;
}

void suit_to_cache(Plan& plan, const Machine& machine, std::int64_t cache_bytes) {
  if (machine.tile_bytes > 0 || machine.streams > 0) return;
  for (auto& pass : plan.passes) {
    const auto uploads = plain_uploads(pass, plan.stores);
    if (uploads == 0 || !pass.copies()) continue;
    const auto longest =
        std::min(longest_upload_bytes, cache_bytes / cache_parts / (2L * pass.workers));
    for (auto longer = pass; double_reads(longer, false); pass = longer) {
      const auto jobs = uploads * longer.pieces.count();
      if (staging_bytes(longer) > longest || jobs < least_uploads * pass.workers * machine.ranks)
        break;
      // A tile now has fewer pieces, so more tiles must be open to keep the workers busy.
      const auto busy = ceil_div(2L * pass.workers, jobs / pass.tiles.count());
      if (busy > pass.tasks.count()) break;
      longer.slots = std::max(pass.slots, static_cast<int>(busy));
      longer.partials += longer.slots - pass.slots;
      const auto buffers = larger(plan.buffers, buffers_of(longer));
      if (!machine.budget.covers(buffers + plan.intermediates)) break;
      plan.buffers = buffers;
    }
  }
}

}  // namespace headrace::plan
