#include "plan/longer_reads.hpp"

#include "plan/cost.hpp"
#include "plan/footprint.hpp"

namespace headrace::plan {
namespace {

/// Longer ones cross the bus no faster.
constexpr std::int64_t longest_upload_bytes = 4 * MiB;
/// The pinned buffers get one such part of the cache. Their sources, and other programs, use it
/// too.
constexpr std::int64_t cache_parts = 4;
/// With fewer for each worker, pinning more memory takes longer than it saves.
constexpr std::int64_t least_uploads = 32;

/// How many operands the pass uploads as they are stored, or 0 if it also does other traffic.
std::int64_t plain_uploads(const Pass& pass, const std::vector<Store>& stores) {
  const auto flows = flows_of(pass, stores);
  const bool plain = pass.stages.empty() && std::ranges::all_of(flows, [](const Flow& flow) {
                       return flow.operand->role == Role::read && !flow.decodes();
                     });
  return plain ? std::ssize(flows) : 0;
}

}  // namespace

bool double_reads(Pass& pass, bool staged, bool join_tasks) {
  const bool keeps_tasks =
      !join_tasks || std::ranges::count(pass.operands, Role::state, &Operand::role) > 0;
  const Grid bounds = staged        ? pass.tiles
                      : keeps_tasks ? pass.tasks
                                    : Grid::regular(pass.domain, pass.domain);
  auto& grid = staged ? pass.pieces : pass.tiles;
  const auto cell = grid.largest_cell();
  auto axis = cell.size();
  while (axis > 0 && grid.cells()[axis - 1] == bounds.cells()[axis - 1]) --axis;
  if (axis-- == 0 || pass.decodes_on_device()) return false;
  auto& cuts = grid.cuts[axis];
  const bool nests = (!staged && !keeps_tasks) || bounds.cuts[axis].period % (2 * cuts.period) == 0;
  const bool stays_contiguous =
      std::all_of(cell.begin(), cell.begin() + axis, [](auto n) { return n == 1; });
  if (!nests || !stays_contiguous) return false;
  cuts.period *= 2;
  if (!staged && !keeps_tasks) pass.tasks = pass.tiles;
  return true;
}

void suit_to_cache(Plan& plan, const Machine& machine, std::int64_t cache_bytes) {
  if (!plan.staged || machine.tile_bytes > 0 || machine.streams > 0) return;
  for (auto& pass : plan.passes) {
    const auto uploads = plain_uploads(pass, plan.stores);
    if (uploads == 0) continue;
    const auto longest =
        std::min(longest_upload_bytes, cache_bytes / cache_parts / (2L * pass.workers));
    for (auto longer = pass; double_reads(longer, true, false); pass = longer) {
      const auto jobs = uploads * longer.pieces.count();
      if (staging_bytes(longer) > longest || jobs < least_uploads * pass.workers * machine.ranks)
        break;
      // A tile now has fewer pieces, so more tiles must be open to keep the workers busy.
      const auto busy = ceil_div(2L * pass.workers, jobs / pass.tiles.count());
      if (busy > pass.tasks.count()) break;
      longer.slots = std::max(pass.slots, static_cast<int>(busy));
      longer.partials += longer.slots - pass.slots;
      const auto buffers = larger(plan.buffers, footprint(longer, machine));
      if (!machine.budget.covers(buffers + plan.intermediates)) break;
      plan.buffers = buffers;
    }
  }
}

}  // namespace headrace::plan
