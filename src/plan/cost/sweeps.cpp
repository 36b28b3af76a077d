#include "plan/cost/sweeps.hpp"

#include <algorithm>
#include <cmath>

#include "plan/cost/estimate.hpp"
#include "plan/tile/tiling.hpp"

namespace headrace::plan {
namespace {

/// How often a box that these ranges give is computed again, for blocks that differ elsewhere.
double repeats(const Sweep& sweep, const std::vector<AxisRange>& ranges) {
  const auto cells = sweep.blocks.cells();
  double times = 1;
  bool changes = false;
  for (auto axis = sweep.order.rbegin(); axis != sweep.order.rend(); ++axis) {
    const bool moves = std::ranges::any_of(
        ranges, [&](const AxisRange& range) { return range.moves() && range.from == *axis; });
    if (changes && !moves) times *= static_cast<double>(cells[*axis]);
    changes = changes || moves;
  }
  return times;
}

/// Each block starts its reductions afresh, and merges them into their accumulators.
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
  auto ranges = is_stage ? stage_ranges(pass, *window) : own_ranges(sweep);
  ranges.resize(pass.domain.size());
  const auto& block = sweep.largest_block;
  bool is_irregular = false;
  Workload work{pass.domain, repeats(sweep, ranges)};
  double needed = 1;
  double cut_chunks = 1;
  for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
    const auto& range = ranges[axis];
    const auto length = static_cast<double>(pass.domain[axis]);
    const auto along = [&](const Shape& shape) {
      return range.moves() ? std::abs(range.pace) * static_cast<double>(shape[range.from]) : 1;
    };
    const bool wanders = range.moves() && range.from >= sweep.blocks.space.size();
    is_irregular = is_irregular || wanders;
    const double covered =
        wanders ? length : std::min(length, along(sweep.blocks.space) + range.spread());
    const bool slides = is_stage && window->sliding == axis;
    const double step = std::clamp(along(block) + (slides ? 0 : range.spread()), 1.0, length);
    work.step[axis] = static_cast<std::int64_t>(step);
    work.elements *=
        range.moves() && !slides ? covered * step / std::min(along(block), length) : covered;
    needed *= covered;
    double most = 1;
    for (const auto& flow : flows_[part]) {
      const auto chunk = flow.chunks[axis].longest(pass.domain[axis]);
      const bool aligned = (sweep.whole_chunks && slides && pass.domain == window->shape) ||
                           (!wanders && range.spread() == 0 && work.step[axis] % chunk == 0);
      if (flow.decodes() && range.moves() && !aligned)
        most = std::max(most, std::min(length, step + static_cast<double>(chunk - 1)) / step);
    }
    cut_chunks *= most;
  }
  // An irregular footprint is filled anew for each block.
  if (is_irregular)
    work.elements =
        static_cast<double>(sweep.blocks.count()) * static_cast<double>(element_count(work.step));
  work.redecoding = cut_chunks * work.elements / needed;
  const auto whole = static_cast<double>(element_count(pass.domain));
  for (const auto& flow : flows_[part]) {
    const auto grid = Grid::regular(pass.domain, flow.decodes() ? pass.domain : work.step);
    work.flow_ns += flow_ns(flow, grid) * work.elements / whole * (flow.decodes() ? cut_chunks : 1);
    work.flow_ns += pass.device->pace.bus_ns_per_byte * machine_.threads * work.elements / whole *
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
      pass_.copies()
          ? 0
          : std::clamp(std::log2(static_cast<double>(sweep.bytes()) / cached_window_bytes) / 2, 0.0,
                       1.0);
  double time = 0;
  double beside = 0;
  double queued = 0;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const auto work = workload_of(sweep, part);
    const auto& pass = *parts[part];
    const auto tile = pass_.copies() ? work.step : shared_tile(pass, work.step, machine_.threads);
    const auto tiles = Grid::regular(work.step, tile).count();
    const double idling =
        static_cast<double>(round_up(tiles, machine_.threads)) / static_cast<double>(tiles);
    double each =
        arithmetic_ns(pass) * (pass_.copies() ? gpu_share(pass) * machine_.threads : idling);
    if (const auto* kernel = pass.kernel())
      each *= kernel->slowdown(tile, sweep.deep ? sweep.largest_block[pass_.domain.size()] : 0);
    each += missing * window_ns_per_byte * static_cast<double>(pass.operands.back().item_bytes);
    const bool is_queued = pass_.copies() && !pass.needs_workers();
    const bool is_beside = &pass == &pass_ ? sweep.lags : sweep.runs_ahead(pass);
    const double end_ns = is_queued ? stage_end_ns : pass.device->pace.drain_ns;
    auto& sum = is_queued ? queued : is_beside ? beside : time;
    sum += work.flow_ns + work.elements * each +
           (end_ns * machine_.threads + merging_ns(pass, work.step)) * work.elements /
               static_cast<double>(element_count(work.step));
  }
  // The first block's loading and the last one's writing overlap nothing, and the rest imperfectly.
  time += std::max(beside, queued) + std::min(beside, queued) * std::min(1.0, 0.25 + 1 / blocks);
  for (const auto& window : sweep.windows) {
    if (!window.sliding) continue;
    const auto kept = window.ranges[*window.sliding].spread() /
                      static_cast<double>(window.capacity[*window.sliding]);
    time += blocks * std::min(kept, 1.0) * static_cast<double>(window.bytes()) *
            pass_.device->pace.slide_ns_per_byte;
  }
  return time;
}

}  // namespace headrace::plan
