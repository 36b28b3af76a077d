#include "exec/sweep/windows.hpp"

#include <algorithm>
#include <utility>

#include "exec/checkpoint/transfer.hpp"

namespace headrace::exec {

Windows::Windows(const plan::Pass& pass, Stores& stores, Pools& pools, Arena& memory)
    : stores_(stores), pass_(pass), pools_(pools), slid_(queues_.device.make_event(Timing::off)) {
  std::vector<std::byte*> rooms;
  rooms.reserve(pass.sweep.rooms.size());
  for (const auto bytes : pass.sweep.rooms) rooms.push_back(memory.take(bytes));
  for (const auto& window : pass.sweep.windows) {
    auto& state = states_.emplace_back(
        State{&window, {window.room ? rooms[*window.room] : memory.take(window.bytes())}});
    state.spare = window.ahead ? memory.take(window.bytes()) : state.held.data;
  }
}

void Windows::move_to(const Box& block, const Box& share, bool ahead, int workers) {
  const auto extended = pass_.sweep.extended(block);
  const auto& order = pass_.sweep.order;
  const bool leads_in =
      pass_.sweep.lead_in > 0 && block.start[order.back()] < share.start[order.back()];
  for (auto& state : states_) {
    const auto& window = *state.window;
    if (window.ahead == ahead)
      move(state,
           leads_in ? window.need(extended, share.start[order.back()]) : window.need(extended),
           workers);
    show(window, state.held);
  }
  if (!std::exchange(is_sliding_, false)) return;
  queues_.streams[0]->record(*slid_);
  slid_->wait();
}

void Windows::look_back() {
  for (const auto& state : states_) {
    if (state.window->ahead) show(*state.window, state.before);
  }
}

void Windows::show(const plan::Window& window, const Contents& contents) {
  if (contents.box.start.empty()) return;
  stores_.show(window.store, contents.data, dot(contents.box.start, pitches(window.capacity)));
}

void Windows::move(State& state, const Box& need, int workers) {
  const auto& window = *state.window;
  state.before = state.held;
  state.missing = need;
  if (element_count(need.extent) == 0) return;
  if (intersection(need, {need.start, window.capacity}) != need)
    throw Error("internal error: a block needs more of a window than was planned");
  const auto axis = window.sliding.value_or(0);
  const auto others = ~AxisSet().set(axis);
  const auto& held = state.held.box;
  if (!window.room && !held.start.empty() &&
      restrict_to(need, others) == restrict_to(held, others)) {
    const auto shift = need.start[axis] - held.start[axis];
    const auto kept = held.extent[axis] - shift;
    if (shift >= 0 && kept > 0) {
      state.missing.start[axis] += kept;
      state.missing.extent[axis] = std::max<std::int64_t>(0, need.extent[axis] - kept);
      if (kept >= need.extent[axis]) return;
      if (shift > 0 || window.ahead) slide(state, axis, shift, kept, workers);
    }
  }
  state.held.box = need;
  std::swap(state.held.data, state.spare);
}

/// Within one buffer it takes steps of at most the shift, so that no copy overlaps itself.
void Windows::slide(const State& state, std::size_t axis, std::int64_t shift, std::int64_t kept,
                    int workers) {
  const auto& window = *state.window;
  const auto plane = pitches(window.capacity)[axis] * window.item_bytes;
  const auto pitch = plane * window.capacity[axis];
  const auto rows = element_count(window.capacity) * window.item_bytes / pitch;
  const auto step = window.ahead ? kept : shift;
  auto& stream = *queues_.streams[0];
  for (std::int64_t done = 0; done < kept; done += step) {
    const auto bytes = std::min(step, kept - done) * plane;
    const auto shares =
        pass_.copies() ? 1 : std::clamp<std::int64_t>(bytes * rows / MiB, 1, workers);
    pools_.in_parallel(static_cast<int>(shares), [&](int share) {
      const auto first = even_start(bytes, shares, share);
      const auto at = done * plane + first;
      stream.copy(state.spare + at, state.held.data + at + shift * plane,
                  even_start(bytes, shares, share + 1) - first, rows, pitch);
    });
  }
  is_sliding_ = true;
}

void Windows::transfer(io::Record& record) {
  for (auto& state : states_) {
    if (state.window->room) continue;
    record.list(state.held.box.start);
    record.list(state.held.box.extent);
    save_or_load(queues_.device, record, state.held.data, state.window->bytes());
  }
}

Box Windows::missing(const plan::Pass& stage) const {
  const auto& state = states_[pass_.sweep.positions.at(stage.filling().stores[0])];
  Box box = intersection(state.missing, {stage.origin, stage.domain});
  std::ranges::transform(box.start, stage.origin, box.start.begin(), std::minus<>());
  return box;
}

}  // namespace headrace::exec
