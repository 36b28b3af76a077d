#include "exec/sweep/windows.hpp"

#include <algorithm>
#include <utility>

#include "exec/checkpoint/transfer.hpp"

namespace headrace::exec {

Windows::Windows(const plan::Pass& pass, Pools& pools, Arena& memory) : pass_(pass), pools_(pools) {
  std::vector<std::byte*> rooms;
  rooms.reserve(pass.sweep.rooms.size());
  for (const auto bytes : pass.sweep.rooms) rooms.push_back(memory.take(bytes));
  for (const auto& window : pass.sweep.windows) {
    auto& state = states_.emplace_back(State{&window});
    for (int i = 0; i < window.buffers(); ++i)
      state.buffers.push_back(window.room ? rooms[*window.room] : memory.take(window.bytes()));
  }
}

WindowPlace Windows::State::place() const {
  return {buffers[0], held.start.empty() ? 0 : dot(held.start, pitches(window->capacity))};
}

bool Windows::move_to(const Box& block, const Box& share, bool ahead) {
  const auto extended = pass_.sweep.extended(block);
  const auto& order = pass_.sweep.order;
  const bool leads_in =
      pass_.sweep.lead_in > 0 && block.start[order.back()] < share.start[order.back()];
  for (auto& state : states_) {
    const auto& window = *state.window;
    if (window.ahead == ahead)
      move(state,
           leads_in ? window.need(extended, share.start[order.back()]) : window.need(extended));
    if (!ahead) state.current = state.place();
  }
  return std::exchange(is_sliding_, false);
}

std::vector<WindowPlace> Windows::places(const plan::Pass& part, bool ahead) const {
  std::vector<WindowPlace> all(part.operands.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (!part.operands[i].is_window()) continue;
    const auto& state = states_[pass_.sweep.positions.at(part.operands[i].stores[0])];
    all[i] = ahead ? state.place() : state.current;
  }
  return all;
}

void Windows::move(State& state, const Box& need) {
  const auto& window = *state.window;
  state.missing = need;
  if (element_count(need.extent) == 0) return;
  if (intersection(need, {need.start, window.capacity}) != need)
    throw Error("internal error: a block needs more of a window than was planned");
  const auto axis = window.sliding.value_or(0);
  const auto others = ~AxisSet().set(axis);
  const auto& held = state.held;
  if (!window.room && !held.start.empty() &&
      restrict_to(need, others) == restrict_to(held, others)) {
    const auto shift = need.start[axis] - held.start[axis];
    const auto kept = held.extent[axis] - shift;
    if (shift >= 0 && kept > 0) {
      state.missing.start[axis] += kept;
      state.missing.extent[axis] = std::max<std::int64_t>(0, need.extent[axis] - kept);
      if (kept >= need.extent[axis]) return;
      if (shift > 0 || window.buffers() > 1) slide(state, axis, shift, kept);
    }
  }
  state.held = need;
  std::rotate(state.buffers.begin(), state.buffers.begin() + 1, state.buffers.end());
}

/// Into the next buffer. If that is the same, it takes steps of at most the shift, so that no copy
/// overlaps itself.
void Windows::slide(const State& state, std::size_t axis, std::int64_t shift, std::int64_t kept) {
  const auto& window = *state.window;
  const auto plane = pitches(window.capacity)[axis] * window.item_bytes;
  const auto pitch = plane * window.capacity[axis];
  const auto rows = element_count(window.capacity) * window.item_bytes / pitch;
  const auto step = window.buffers() > 1 ? kept : shift;
  auto* next = state.buffers[1 % state.buffers.size()];
  auto& stream = *queues_.background;
  for (std::int64_t done = 0; done < kept; done += step) {
    const auto bytes = std::min(step, kept - done) * plane;
    const auto shares =
        pass_.copies() ? 1 : std::clamp<std::int64_t>(bytes * rows / MiB, 1, pass_.workers);
    pools_.in_parallel(static_cast<int>(shares), [&](int share) {
      const auto first = even_start(bytes, shares, share);
      const auto at = done * plane + first;
      stream.copy(next + at, state.buffers[0] + at + shift * plane,
                  even_start(bytes, shares, share + 1) - first, rows, pitch);
    });
  }
  is_sliding_ = true;
}

void Windows::transfer(io::Record& record) {
  for (auto& state : states_) {
    if (state.window->room) continue;
    record.list(state.held.start);
    record.list(state.held.extent);
    save_or_load(queues_.device, record, state.buffers[0], state.window->bytes());
  }
}

Box Windows::missing(const plan::Pass& stage) const {
  const auto& state = states_[pass_.sweep.positions.at(stage.filling().stores[0])];
  Box box = intersection(state.missing, {stage.origin, stage.domain});
  std::ranges::transform(box.start, stage.origin, box.start.begin(), std::minus<>());
  return box;
}

}  // namespace headrace::exec
