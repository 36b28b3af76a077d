#include "plan/sweep_cost.hpp"

#include <algorithm>
#include <cmath>

#include "plan/estimate.hpp"

namespace headrace::plan {
namespace {

/// What each worker loses whenever a stage ends, waiting for the last.
constexpr double stage_end_ns = 100e3;
/// On a GPU its copies and kernels must also drain, and fill again.
constexpr double gpu_stage_end_ns = 700e3;
constexpr double bus_ns_per_byte = 0.025;
/// For writing a window and reading it back, once the windows have outgrown the cache.
constexpr double window_ns_per_byte = 0.08;
constexpr double cached_window_bytes = 8 << 20;
/// What a product reads again may have left the file cache, and then all workers wait for it.
constexpr double disk_ns_per_byte = 0.3;

/// How often a box that these tracks give is computed again, for blocks that differ elsewhere.
double repeats(const Sweep& sweep, const std::vector<Track>& tracks) {
  const auto cells = sweep.blocks.cells();
  double times = 1;
  bool changes = false;
  for (auto axis = sweep.order.rbegin(); axis != sweep.order.rend(); ++axis) {
    const bool tracked = std::ranges::any_of(
        tracks, [&](const Track& track) { return track.moves() && track.from == *axis; });
    if (changes && !tracked) times *= static_cast<double>(cells[*axis]);
    changes = changes || tracked;
  }
  return times;
}

/// Each block starts its reductions afresh, and merges them into their tallies.
double merging_ns(const Pass& pass, const Shape& block) {
  double bytes = 0;
  for (const auto& operand : pass.operands) {
    if (operand.role != Role::state) continue;
    bytes += static_cast<double>(element_count(restrict_to(block, operand.varying))) *
             static_cast<double>(operand.item_bytes * operand.planes());
  }
  return merge_ns_per_byte * bytes;
}

}  // namespace

Workload SweepCost::workload_of(const Sweep& sweep, std::size_t part) const {
  const bool is_stage = part < pass_.stages.size();
  const auto& pass = is_stage ? pass_.stages[part] : pass_;
  const auto* window = is_stage ? &sweep.filled_by(pass) : nullptr;
  auto tracks = is_stage ? stage_tracks(pass, *window) : own_tracks(sweep);
  tracks.resize(pass.domain.size());
  const auto block = sweep.blocks.largest_cell();
  Workload work{pass.domain, repeats(sweep, tracks)};
  double needed = 1;
  double cut_chunks = 1;
  for (std::size_t axis = 0; axis < tracks.size(); ++axis) {
    const auto& track = tracks[axis];
    const auto length = static_cast<double>(pass.domain[axis]);
    const auto along = [&](const Shape& shape) {
      return track.moves() ? std::abs(track.pace) * static_cast<double>(shape[track.from]) : 1;
    };
    const double covered = std::min(length, along(sweep.blocks.space) + track.spread());
    const bool slides = is_stage && window->sliding == axis;
    const double step = std::clamp(along(block) + (slides ? 0 : track.spread()), 1.0, length);
    work.step[axis] = static_cast<std::int64_t>(step);
    work.elements *=
        track.moves() && !slides ? covered * step / std::min(along(block), length) : covered;
    needed *= covered;
    double most = 1;
    for (const auto& flow : flows_[part]) {
      const auto chunk = flow.chunks[axis].longest(pass.domain[axis]);
      const bool aligned = (sweep.whole_chunks && slides && pass.domain == window->shape) ||
                           (track.spread() == 0 && work.step[axis] % chunk == 0);
      if (flow.decodes() && track.moves() && !aligned)
        most = std::max(most, std::min(length, step + static_cast<double>(chunk - 1)) / step);
    }
    cut_chunks *= most;
  }
  work.redecoding = cut_chunks * work.elements / needed;
  const auto whole = static_cast<double>(element_count(pass.domain));
  for (const auto& flow : flows_[part]) {
    const auto grid = Grid::regular(pass.domain, flow.decodes() ? pass.domain : work.step);
    work.flow_ns += flow_ns(flow, grid) * work.elements / whole * (flow.decodes() ? cut_chunks : 1);
    if (machine_.staged)
      work.flow_ns += bus_ns_per_byte * machine_.threads * work.elements / whole *
                      static_cast<double>(whole_bytes(pass, *flow.operand));
    if (sweep.deep && !flow.layout->in_memory)
      work.flow_ns += disk_ns_per_byte * machine_.threads * std::max(0.0, work.elements - needed) *
                      static_cast<double>(whole_bytes(pass, *flow.operand)) / whole;
  }
  return work;
}

double SweepCost::nanoseconds(const Sweep& sweep) const {
  const auto parts = pass_.parts();
  const auto blocks = static_cast<double>(sweep.blocks.count());
  const double missing =
      machine_.staged
          ? 0
          : std::clamp(std::log2(static_cast<double>(sweep.bytes()) / cached_window_bytes) / 2, 0.0,
                       1.0);
  double time = 0;
  double ahead = 0;
  double queued = 0;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const auto work = workload_of(sweep, part);
    const auto& pass = *parts[part];
    const auto tile =
        machine_.staged ? work.step : shared_tile(pass.kernel, work.step, machine_.threads);
    const auto tiles = Grid::regular(work.step, tile).count();
    const double idling =
        static_cast<double>(round_up(tiles, machine_.threads)) / static_cast<double>(tiles);
    double each = arithmetic_ns(pass) *
                  (machine_.staged ? gpu_share(pass.kernel) * machine_.threads : idling);
    if (std::holds_alternative<ProductKernel>(pass.kernel))
      each *= slowdown(tile, sweep.blocks.largest_cell().back());
    if (const auto* custom = std::get_if<CustomKernel>(&pass.kernel))
      each *= halo_overhead(*custom, custom->fitting(tile));
    each += missing * window_ns_per_byte * static_cast<double>(pass.operands.back().item_bytes);
    const bool is_queued = machine_.staged && !pass.needs_workers();
    const double end_ns = machine_.staged && !is_queued ? gpu_stage_end_ns : stage_end_ns;
    auto& sum = is_queued ? queued : &pass != &pass_ && sweep.runs_ahead(pass) ? ahead : time;
    sum += work.flow_ns + work.elements * each +
           (end_ns * machine_.threads + merging_ns(pass, work.step)) * work.elements /
               static_cast<double>(element_count(work.step));
  }
  // The first block's loading overlaps nothing, and the others' does so imperfectly.
  time += std::max(ahead, queued) + std::min(ahead, queued) * std::min(1.0, 0.25 + 1 / blocks);
  for (const auto& window : sweep.windows) {
    if (!window.sliding) continue;
    const auto kept = window.tracks[*window.sliding].spread() /
                      static_cast<double>(window.capacity[*window.sliding]);
    time += blocks * std::min(kept, 1.0) * static_cast<double>(window.bytes()) *
            (machine_.staged ? 0.01 : 0.1);
  }
  return time;
}

}  // namespace headrace::plan
