#include "plan/window.hpp"

#include <algorithm>
#include <cmath>

#include "plan/cost.hpp"
#include "plan/footprint.hpp"
#include "plan/windowed.hpp"

namespace headrace::plan {
namespace {

std::int64_t rounded_down(double value) {
  return static_cast<std::int64_t>(std::floor(std::clamp(value, -0x1p60, 0x1p60)));
}

bool is_exact(const Track& track) {
  return track.pace == std::floor(track.pace) && track.low == std::floor(track.low);
}

/// `inner` is from a domain whose own tracks are `outer`.
Track compose(const Track& inner, const std::vector<Track>& outer) {
  if (!inner.moves()) return inner;
  const auto& track = outer[inner.from];
  const double low = inner.pace * (track.low - (is_exact(track) ? 0 : 2));
  const double high = inner.pace * (track.high + (is_exact(track) ? 0 : 1));
  return {track.from, track.pace * inner.pace, std::min(low, high) + inner.low,
          std::max(low, high) + inner.high};
}

class WindowFitter {
 public:
  WindowFitter(Sweep& sweep, const std::vector<Store>& stores)
      : sweep_(sweep), stores_(stores), block_(sweep.blocks.largest_cell()) {}

  /// From the last reader backwards, so that a window is settled before those that feed it.
  void fit(const Pass& pass) {
    sweep_.windows.clear();
    add_needs(pass, own_tracks(sweep_), nullptr);
    for (auto stage = pass.stages.rbegin(); stage != pass.stages.rend(); ++stage) {
      const auto& filling = stage->filling();
      auto& filled = window_of(filling.stores[0]);
      if (filled.capacity.empty()) settle(filled, &*stage);
      auto tracks = stage_tracks(*stage, filled);
      if (sweep_.deep) tracks.push_back(own_tracks(sweep_).back());
      add_needs(*stage, tracks, &filling);
    }
    for (auto& window : sweep_.windows) {
      if (window.capacity.empty()) settle(window, nullptr);
      window.ahead = sweep_.overlaps && window.capacity != window.shape && is_loaded(window, pass);
    }
  }

 private:
  /// Whether it is filled from stores alone, and not only by the device.
  static bool is_loaded(const Window& window, const Pass& pass) {
    bool streamed = false;
    for (const auto& stage : pass.stages) {
      if (stage.filling().stores[0] != window.store) continue;
      for (const auto& operand : stage.operands) {
        if (operand.role == Role::read && operand.is_window()) return false;
      }
      streamed = streamed || stage.needs_workers();
    }
    return streamed;
  }

  Window& window_of(std::size_t store) {
    const auto known = std::ranges::find(sweep_.windows, store, &Window::store);
    if (known != sweep_.windows.end()) return *known;
    const auto& layout = stores_[store].layout;
    return sweep_.windows.emplace_back(Window{store, layout.shape, width(layout.dtype)});
  }

  void add_needs(const Pass& reader, const std::vector<Track>& outer, const Operand* except) {
    for (const auto& operand : reader.operands) {
      if (!operand.is_window() || &operand == except) continue;
      auto& window = window_of(operand.stores[0]);
      for (std::size_t axis = 0; axis < operand.tracks.size(); ++axis) {
        const auto track = compose(operand.tracks[axis], outer);
        if (axis == window.tracks.size()) window.tracks.push_back(track);
        auto& known = window.tracks[axis];
        if (known.pace == track.pace && (!track.moves() || known.from == track.from)) {
          known.low = std::min(known.low, track.low);
          known.high = std::max(known.high, track.high);
        } else {
          take_whole(window, axis);
        }
      }
    }
  }

  static void take_whole(Window& window, std::size_t axis) {
    window.tracks[axis] = Track::whole(window.shape[axis]);
    window.tangled = true;
  }

  bool follows_sweep(const Track& track) const {
    return track.moves() && track.from == sweep_.order.back() &&
           (track.pace < 0) == sweep_.backwards;
  }

  /// A scan must see every index, in order, from the first.
  void start_from_zero(Window& window, std::size_t axis) const {
    auto& track = window.tracks[axis];
    if (!track.moves()) {
      track.low = 0;
    } else if (follows_sweep(track)) {
      const auto first = sweep_.backwards ? sweep_.blocks.space[track.from] - 1 : 0;
      const double lead = track.low + track.pace * static_cast<double>(first);
      track.low = std::min(track.low - std::max(lead, 0.0), track.high + 1 - std::abs(track.pace));
      window.tangled = window.tangled || lead > static_cast<double>(block_[track.from]);
    } else {
      take_whole(window, axis);
    }
  }

  bool is_aligned(const Track& track, const Cuts& cuts) const {
    return track.pace == 1 && track.low == 0 && track.high == 0 && cuts.phase == 0 &&
           cuts.step == 1 && block_[track.from] % cuts.period == 0;
  }

  void round_to_runs(Window& window, std::int64_t run) const {
    window.run = run;
    auto& bound = window.bounds.back();
    if (run >= window.shape.back()) {
      bound = window.tracks.back() = Track::whole(window.shape.back());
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
    const auto* kernel = stage != nullptr ? &stage->kernel : nullptr;
    if (const auto* scan = std::get_if<ScanKernel>(kernel))
      start_from_zero(window, scan->scan.axis);
    const auto whole = kernel != nullptr ? whole_axes_of(*kernel) : AxisSet();
    for (std::size_t axis = 0; axis < window.shape.size(); ++axis) {
      if (whole[axis]) window.tracks[axis] = Track::whole(window.shape[axis]);
    }
    window.bounds = window.tracks;
    if (const auto* sort = std::get_if<SortKernel>(kernel)) round_to_runs(window, sort->run);
    for (std::size_t axis = 0; axis < window.shape.size(); ++axis) {
      if (follows_sweep(window.tracks[axis])) window.sliding = axis;
    }
    if (sweep_.whole_chunks && window.sliding && stage != nullptr && stage->domain == window.shape)
      round_to_chunks(window, *stage);
    for (std::size_t axis = 0; axis < window.shape.size(); ++axis) {
      auto& bound = window.bounds[axis];
      if (!bound.moves()) {
        bound.low = std::max(0.0, std::floor(bound.low));
        bound.high = std::min(std::floor(bound.high), static_cast<double>(window.shape[axis] - 1));
      }
      const auto steps = static_cast<double>(bound.moves() ? block_[bound.from] - 1 : 0);
      const auto span = rounded_down(std::abs(bound.pace) * steps + bound.spread());
      window.capacity.push_back(
          std::clamp<std::int64_t>(span + (is_exact(bound) ? 1 : 3), 1, window.shape[axis]));
    }
  }

  Sweep& sweep_;
  const std::vector<Store>& stores_;
  Shape block_;
};

}  // namespace

std::vector<Track> identity_tracks(std::size_t rank) {
  std::vector<Track> tracks(rank);
  for (std::size_t axis = 0; axis < rank; ++axis) tracks[axis] = {axis, 1};
  return tracks;
}

std::vector<Track> tracks_of(const Selection& selection) {
  std::vector<Track> tracks;
  for (const auto& map : selection) {
    const auto start = static_cast<double>(map.start);
    tracks.push_back({map.from, static_cast<double>(map.step), start, start});
  }
  return tracks;
}

Box Window::need(const Box& block) const {
  Box box = Box::whole(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto& [from, pace, low, high] = tracks[axis];
    const double first = pace == 0 ? 0 : pace * static_cast<double>(block.start[from]);
    const double last = pace == 0 ? 0 : first + pace * static_cast<double>(block.extent[from] - 1);
    auto start = std::max<std::int64_t>(0, rounded_down(std::min(first, last) + low));
    auto end = std::min(shape[axis], rounded_down(std::max(first, last) + high) + 1);
    if (end > start && axis == sliding) end = ends.first_of(ends.cells(end));
    if (end > start && axis + 1 == shape.size()) {
      start -= start % run;
      end = round_up(end, run);
    }
    box.start[axis] = start;
    box.extent[axis] = std::max<std::int64_t>(0, std::min(end, shape[axis]) - start);
  }
  return box;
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

const Window& Sweep::window(std::size_t store) const {
  return *std::ranges::find(windows, store, &Window::store);
}

bool Sweep::runs_ahead(const Pass& stage) const { return window(stage.filling().stores[0]).ahead; }

std::int64_t Sweep::bytes() const {
  std::int64_t total = 0;
  for (const auto& window : windows) total += window.bytes() * (window.ahead ? 2 : 1);
  return total;
}

std::vector<Track> own_tracks(const Sweep& sweep) {
  const auto cells = sweep.blocks.cells();
  auto tracks = identity_tracks(cells.size());
  for (std::size_t axis = 0; axis < cells.size(); ++axis) {
    if (cells[axis] == 1) tracks[axis] = Track::whole(sweep.blocks.space[axis]);
  }
  return tracks;
}

std::vector<Track> stage_tracks(const Pass& stage, const Window& filled) {
  auto tracks = filled.bounds;
  for (std::size_t axis = 0; axis < tracks.size(); ++axis) {
    auto& track = tracks[axis];
    track.low -= static_cast<double>(stage.origin[axis]);
    track.high -= static_cast<double>(stage.origin[axis]);
    if (track.moves()) continue;
    const auto last = static_cast<double>(stage.domain[axis] - 1);
    track = {.low = std::clamp(track.low, 0.0, last), .high = std::clamp(track.high, 0.0, last)};
  }
  return tracks;
}

void fit_windows(Sweep& sweep, const Pass& pass, const std::vector<Store>& stores) {
  WindowFitter(sweep, stores).fit(pass);
}

const Window& Sweep::filled_by(const Pass& stage) const {
  return window(stage.filling().stores[0]);
}

void address_windows(Pass& part, const Sweep& sweep) {
  for (auto& operand : part.operands) {
    if (!operand.is_window()) continue;
    const auto steps = pitches(sweep.window(operand.stores[0]).capacity);
    if (operand.along && operand.across == 0) operand.across = steps[*operand.along];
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
