#include "plan/sweep/window.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <span>

#include "plan/cost/pieces.hpp"
#include "plan/sweep/folding.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::plan {
namespace {

std::int64_t rounded_down(double value) {
  return static_cast<std::int64_t>(std::floor(std::clamp(value, -0x1p60, 0x1p60)));
}

bool is_exact(const AxisRange& range) {
  return range.pace == std::floor(range.pace) && range.low == std::floor(range.low);
}

/// `inner` is from a domain whose own ranges are `outer`.
AxisRange compose(const AxisRange& inner, const std::vector<AxisRange>& outer) {
  if (!inner.moves()) return inner;
  const auto& range = outer[inner.from];
  const double low = inner.pace * (range.low - (is_exact(range) ? 0 : 2));
  const double high = inner.pace * (range.high + (is_exact(range) ? 0 : 1));
  return {range.from, range.pace * inner.pace, std::min(low, high) + inner.low,
          std::max(low, high) + inner.high};
}

std::int64_t capacity_for(const AxisRange& bound, std::int64_t block, std::int64_t length) {
  const auto span =
      rounded_down(std::abs(bound.pace) * static_cast<double>(block - 1) + bound.spread());
  return std::clamp<std::int64_t>(span + (is_exact(bound) ? 1 : 3), 1, length);
}

class WindowFitter {
 public:
  WindowFitter(Sweep& sweep, const std::vector<Store>& stores)
      : sweep_(sweep), stores_(stores), block_(sweep.largest_block) {}

  /// From the last reader backwards, so that a window is settled before those that feed it.
  void fit(const Pass& pass) {
    sweep_.windows.clear();
    sweep_.windows.reserve(pass.stages.size());
    sweep_.positions.clear();
    sweep_.irregulars.clear();
    sweep_.rooms.clear();
    sweep_.lead_in = 0;
    block_ = sweep_.blocks.largest_cell();
    const auto own = own_ranges(sweep_);
    add_needs(pass, own);
    for (auto stage = pass.stages.rbegin(); stage != pass.stages.rend(); ++stage) {
      auto ranges = stage_ranges(*stage, settle_outputs(*stage));
      if (sweep_.deep) ranges.push_back(own.back());
      add_needs(*stage, ranges, outputs_of(*stage));
    }
    std::set<std::size_t> streamed;
    std::set<std::size_t> computed;
    for (const auto& stage : pass.stages) {
      if (stage.needs_workers()) streamed.insert(stage.filling().stores[0]);
      if (reads_a_window(stage)) computed.insert(stage.filling().stores[0]);
    }
    for (auto& window : sweep_.windows) {
      if (window.capacity.empty()) settle(window, nullptr);
      // Only what is filled from stores alone, and not only by the device, can be loaded ahead.
      window.ahead = sweep_.overlaps && window.capacity != window.shape &&
                     streamed.contains(window.store) && !computed.contains(window.store);
    }
    sweep_.lags =
        sweep_.overlaps && !sweep_.deep && pass.needs_workers() && sweep_.blocks.count() > 1;
    for (const auto& operand : pass.operands) {
      if (!sweep_.lags || !operand.is_window()) continue;
      auto& window = window_of(operand.stores[0]);
      window.behind = std::ranges::any_of(window.ranges, &AxisRange::moves);
    }
  }

 private:
  static bool reads_a_window(const Pass& stage) {
    return std::ranges::any_of(stage.operands, [](const Operand& operand) {
      return operand.role == Role::read && operand.is_window();
    });
  }

  static std::span<const Operand> outputs_of(const Pass& stage) {
    return {&stage.filling(), stage.kernel() != nullptr ? stage.kernel()->outputs.size() : 1};
  }

  Window& window_of(std::size_t store) {
    const auto [entry, added] = sweep_.positions.try_emplace(store, sweep_.windows.size());
    const auto& layout = stores_[store].layout;
    if (added) {
      auto& window = sweep_.windows.emplace_back(Window{store, layout.shape, width(layout.dtype)});
      window.ranges.reserve(layout.shape.size());
      window.capacity.reserve(layout.shape.size());
    }
    return sweep_.windows[entry->second];
  }

  /// The windows of a kernel's outputs move as one, and hold what the readers of any need.
  const Window& settle_outputs(const Pass& stage) {
    const auto outputs = outputs_of(stage);
    for (const auto& output : outputs) window_of(output.stores[0]);
    auto& first = window_of(outputs[0].stores[0]);
    if (!first.capacity.empty()) return first;
    for (const auto& output : outputs.subspan(1))
      add_ranges(first, window_of(output.stores[0]).ranges);
    settle(first, &stage);
    for (const auto& output : outputs.subspan(1)) {
      auto& other = window_of(output.stores[0]) = first;
      other.store = output.stores[0];
      other.item_bytes = output.item_bytes;
    }
    return first;
  }

  /// The reader's own ranges are `outer`, and `outputs` are the operands that it fills.
  void add_needs(const Pass& reader, const std::vector<AxisRange>& outer,
                 std::span<const Operand> outputs = {}) {
    for (const auto& operand : reader.operands) {
      const auto is_this = [&](const Operand& output) { return &output == &operand; };
      if (!operand.is_window() || std::ranges::any_of(outputs, is_this)) continue;
      auto ranges = operand.irregular ? add_irregular(operand, outputs[0]) : operand.ranges;
      for (auto& range : ranges) range = operand.irregular ? range : compose(range, outer);
      add_ranges(window_of(operand.stores[0]), ranges);
    }
  }

  /// Gives the block an axis for each of the input's, and returns the ranges that follow those.
  std::vector<AxisRange> add_irregular(const Operand& input, const Operand& output) {
    const auto& shape = stores_[input.stores[0]].layout.shape;
    const auto largest = input.irregular->largest(window_of(output.stores[0]).capacity);
    sweep_.irregulars.push_back({input.irregular, output.stores[0], shape});
    std::vector<AxisRange> ranges;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      ranges.push_back({block_.size(), 1});
      block_.push_back(std::clamp<std::int64_t>(largest.at(axis), 1, shape[axis]));
    }
    return ranges;
  }

  static void add_ranges(Window& window, const std::vector<AxisRange>& ranges) {
    for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
      const auto& range = ranges[axis];
      if (axis == window.ranges.size()) window.ranges.push_back(range);
      auto& known = window.ranges[axis];
      if (known.pace == range.pace && (!range.moves() || known.from == range.from)) {
        known.low = std::min(known.low, range.low);
        known.high = std::max(known.high, range.high);
      } else {
        take_whole(window, axis);
      }
    }
  }

  static void take_whole(Window& window, std::size_t axis) {
    window.ranges[axis] = AxisRange::whole(window.shape[axis]);
    window.tangled = true;
  }

  bool follows_sweep(const AxisRange& range) const {
    return range.moves() && !sweep_.order.empty() && range.from == sweep_.order.back() &&
           (range.pace < 0) == sweep_.backwards;
  }

  /// A kernel that carries state must see every index, in order, from the first.
  void start_from_zero(Window& window, std::size_t axis) const {
    auto& range = window.ranges[axis];
    if (!range.moves()) {
      range.low = 0;
    } else if (follows_sweep(range)) {
      const auto first = sweep_.backwards ? sweep_.blocks.space[range.from] - 1 : 0;
      const double lead = range.low + range.pace * static_cast<double>(first);
      range.low = std::min(range.low - std::max(lead, 0.0), range.high + 1 - std::abs(range.pace));
      window.tangled = window.tangled || lead > static_cast<double>(block_[range.from]);
    } else {
      take_whole(window, axis);
    }
  }

  bool is_aligned(const AxisRange& range, const Cuts& cuts) const {
    return range.from < sweep_.blocks.space.size() && range.pace == 1 && range.low == 0 &&
           range.high == 0 && cuts.phase == 0 && cuts.step == 1 &&
           block_[range.from] % cuts.period == 0;
  }

  void round_to_cells(Window& window, std::size_t axis, std::int64_t run) const {
    window.cell[axis] = run;
    auto& bound = window.bounds[axis];
    if (run >= window.shape[axis]) {
      bound = window.ranges[axis] = AxisRange::whole(window.shape[axis]);
    } else if (!bound.moves()) {
      bound.low = static_cast<double>(round_up(rounded_down(bound.low) + 1, run) - run);
      bound.high = static_cast<double>(round_up(rounded_down(bound.high) + 1, run) - 1);
    } else if (!is_aligned(bound, {.period = run})) {
      bound.low -= static_cast<double>(run - 1);
      bound.high += static_cast<double>(run - 1);
    }
  }

  void round_to_chunks(Window& window, const Pass& stage) const {
    const auto axis = *window.sliding;
    for (const auto& flow : flows_of(stage, stores_)) {
      const auto longest = flow.chunks[axis].longest(window.shape[axis]);
      if (flow.decodes() && longest > window.ends.longest(window.shape[axis]))
        window.ends = flow.chunks[axis];
    }
    if (!is_aligned(window.bounds[axis], window.ends))
      window.bounds[axis].high += static_cast<double>(window.ends.longest(window.shape[axis]) - 1);
  }

  void settle(Window& window, const Pass* stage) const {
    const auto* kernel = stage != nullptr ? stage->kernel() : nullptr;
    if (kernel != nullptr && kernel->carry) start_from_zero(window, kernel->carry->axis);
    const auto whole = kernel != nullptr ? kernel->whole_axes : AxisSet();
    for (std::size_t axis = 0; axis < window.shape.size(); ++axis) {
      if (whole[axis]) window.ranges[axis] = AxisRange::whole(window.shape[axis]);
    }
    window.bounds = window.ranges;
    for (std::size_t axis = 0; axis < window.shape.size(); ++axis) {
      if (kernel != nullptr && kernel->cell[axis] > 1)
        round_to_cells(window, axis, kernel->cell[axis]);
      if (follows_sweep(window.ranges[axis])) window.sliding = axis;
    }
    if (sweep_.whole_chunks && window.sliding && stage != nullptr && stage->domain == window.shape)
      round_to_chunks(window, *stage);
    for (std::size_t axis = 0; axis < window.shape.size(); ++axis) {
      auto& bound = window.bounds[axis];
      if (!bound.moves()) {
        bound.low = std::max(0.0, std::floor(bound.low));
        bound.high = std::min(std::floor(bound.high), static_cast<double>(window.shape[axis] - 1));
      }
      window.capacity.push_back(
          capacity_for(bound, bound.moves() ? block_[bound.from] : 1, window.shape[axis]));
    }
  }

  Sweep& sweep_;
  const std::vector<Store>& stores_;
  Shape& block_;
};

}  // namespace

Box Window::need(const Box& block) const {
  Box box = box_of(ranges, block, shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    auto start = box.start[axis];
    auto end = start + box.extent[axis];
    if (end > start && axis == sliding) end = ends.first_of(ends.cells(end));
    if (end > start) {
      start -= start % cell[axis];
      end = round_up(end, cell[axis]);
    }
    box.start[axis] = start;
    box.extent[axis] = std::max<std::int64_t>(0, std::min(end, shape[axis]) - start);
  }
  return box;
}

Box Window::need(const Box& block, std::int64_t first) const {
  Box box = need(block);
  if (!sliding) return box;
  const auto axis = *sliding;
  const auto low = std::max<std::int64_t>(0, first + rounded_down(ranges[axis].low) - dropped);
  const auto early =
      std::clamp<std::int64_t>(low - low % cell[axis] - box.start[axis], 0, box.extent[axis]);
  box.start[axis] += early;
  box.extent[axis] -= early;
  return box;
}

void Window::drop(double length, std::int64_t block) {
  const auto axis = *sliding;
  dropped = std::max<std::int64_t>(0, rounded_down(length));
  ranges[axis].low += static_cast<double>(dropped);
  bounds[axis].low += static_cast<double>(dropped);
  capacity[axis] = capacity_for(bounds[axis], block, shape[axis]);
}

std::int64_t Window::bytes() const {
  const auto count = std::min(element_count(capacity), std::int64_t{1} << 43);
  return round_up(count * item_bytes, buffer_alignment);
}

Grid Sweep::own_blocks() const {
  Grid grid = blocks;
  grid.space.resize(grid.space.size() - (deep ? 1 : 0));
  grid.cuts.resize(grid.space.size());
  return grid;
}

Box Sweep::block(std::int64_t number, std::int64_t turn, Box within) const {
  if (turn < 0) {
    auto early = block(number, 0, within);
    early.extent[order.back()] = largest_block[order.back()];
    early.start[order.back()] += turn * early.extent[order.back()];
    return early;
  }
  number = number * turns() + turn;
  if (deep) {
    within.start.push_back(0);
    within.extent.push_back(blocks.space.back());
  }
  auto [position, cells] = blocks.positions_in(within);
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    const auto place = number % cells[*axis];
    position[*axis] += backwards && axis == order.rbegin() ? cells[*axis] - 1 - place : place;
    number /= cells[*axis];
  }
  return blocks.cell(position);
}

std::int64_t Sweep::first_turn(std::int64_t number, const Box& within) const {
  return lead_in > 0 && number % blocks.positions_in(within).extent[order.back()] == 0 ? -lead_in
                                                                                       : 0;
}

const Window& Sweep::window(std::size_t store) const { return windows[positions.at(store)]; }

Box Sweep::extended(Box block) const {
  for (const auto& [footprint, filled, input] : irregulars) {
    const auto outputs = window(filled).need(block);
    auto box = Box::whole(Shape(input.size()));
    if (element_count(outputs.extent) > 0)
      box = intersection(footprint->box(outputs), Box::whole(input));
    block.start.insert(block.start.end(), box.start.begin(), box.start.end());
    block.extent.insert(block.extent.end(), box.extent.begin(), box.extent.end());
  }
  return block;
}

bool Sweep::runs_ahead(const Pass& stage) const { return window(stage.filling().stores[0]).ahead; }

std::int64_t Sweep::bytes() const {
  auto total = std::reduce(rooms.begin(), rooms.end());
  for (const auto& window : windows) total += window.room ? 0 : window.bytes() * window.buffers();
  return total;
}

std::vector<AxisRange> own_ranges(const Sweep& sweep) {
  const auto cells = sweep.blocks.cells();
  auto ranges = graph::identity_ranges(cells.size());
  for (std::size_t axis = 0; axis < cells.size(); ++axis) {
    if (cells[axis] == 1) ranges[axis] = AxisRange::whole(sweep.blocks.space[axis]);
  }
  return ranges;
}

std::vector<AxisRange> stage_ranges(const Pass& stage, const Window& filled) {
  auto ranges = filled.bounds;
  for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
    auto& range = ranges[axis];
    range.low -= static_cast<double>(stage.origin[axis]);
    range.high -= static_cast<double>(stage.origin[axis]);
    if (range.moves()) continue;
    const auto last = static_cast<double>(stage.domain[axis] - 1);
    range = {.low = std::clamp(range.low, 0.0, last), .high = std::clamp(range.high, 0.0, last)};
  }
  return ranges;
}

void fit_windows(Sweep& sweep, const Pass& pass, const std::vector<Store>& stores) {
  WindowFitter(sweep, stores).fit(pass);
  if (sweep.folds) fold_windows(sweep, pass);
}

const Window& Sweep::filled_by(const Pass& stage) const {
  return window(stage.filling().stores[0]);
}

void address_windows(Pass& part, const Sweep& sweep) {
  for (auto& operand : part.operands) {
    if (!operand.is_window()) continue;
    const auto steps = pitches(sweep.window(operand.stores[0]).capacity);
    if (operand.along && operand.across == 0) operand.across = steps[*operand.along];
    if (operand.is_by_own_index) {
      operand.linear = {0, Shape(part.domain.size())};
      operand.pitches = steps;
      continue;
    }
    if (!operand.view) {
      operand.linear = {dot(part.origin, steps), steps};
      continue;
    }
    operand.linear = {0, Shape(part.domain.size())};
    for (std::size_t axis = 0; axis < steps.size(); ++axis) {
      const auto& map = (*operand.view->selection())[axis];
      operand.linear.offset += map.start * steps[axis];
      if (map.step != 0) operand.linear.strides[map.from] = map.step * steps[axis];
    }
  }
}

}  // namespace headrace::plan
