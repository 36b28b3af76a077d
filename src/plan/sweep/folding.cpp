#include "plan/sweep/folding.hpp"

#include <algorithm>
#include <cmath>

namespace headrace::plan {
namespace {

/// Whether it stands still along the sweep, or else slides exactly as the blocks move.
bool keeps_step(const Window& window, std::size_t sweep_axis) {
  for (std::size_t axis = 0; axis < window.ranges.size(); ++axis) {
    const auto& range = window.ranges[axis];
    if (range.moves() && range.from == sweep_axis &&
        (axis != window.sliding || range.pace != 1 || range.low != std::floor(range.low) ||
         range.high != std::floor(range.high)))
      return false;
  }
  return true;
}

/// Calls `visit` with the operand and the number of each window that the part uses in this way.
template <class Visit>
void for_windows(const Sweep& sweep, const Pass& part, Role role, Visit visit) {
  for (const auto& operand : part.operands) {
    if (operand.role == role && operand.is_window())
      visit(operand, sweep.positions.at(operand.stores[0]));
  }
}

void drop_spent_halos(Sweep& sweep, const Pass& pass) {
  auto& windows = sweep.windows;
  double widest = 0;
  for (const auto& window : windows)
    widest = std::max(widest, window.sliding ? window.bounds[*window.sliding].spread() : 0);
  // The lead-in would be most of the sweep.
  if (widest > 2 * static_cast<double>(sweep.blocks.space[sweep.order.back()])) return;
  std::vector<double> lows(windows.size(), INFINITY);
  const auto add_reader = [&](const Pass& reader, double first_new) {
    for_windows(sweep, reader, Role::read, [&](const Operand& operand, std::size_t number) {
      if (const auto axis = windows[number].sliding)
        lows[number] = std::min(lows[number], first_new + std::floor(operand.ranges[*axis].low));
    });
  };
  add_reader(pass, 0);
  for (const auto& stage : pass.stages) {
    const auto& filled = sweep.filled_by(stage);
    if (const auto axis = filled.sliding)
      add_reader(stage, filled.ranges[*axis].high - static_cast<double>(stage.origin[*axis]));
  }
  // The outputs of one kernel move as one.
  for (const auto& stage : pass.stages) {
    double low = INFINITY;
    for_windows(sweep, stage, Role::write, [&](auto&, auto i) { low = std::min(low, lows[i]); });
    for_windows(sweep, stage, Role::write, [&](auto&, auto i) { lows[i] = low; });
  }
  const auto block = sweep.largest_block[sweep.order.back()];
  for (std::size_t i = 0; i < windows.size(); ++i) {
    if (!windows[i].sliding) continue;
    const auto& range = windows[i].ranges[*windows[i].sliding];
    windows[i].drop(std::min(lows[i], range.high) - range.low, block);
    if (windows[i].dropped > 0) sweep.lead_in = ceil_div(std::llround(widest), block);
  }
}

bool keeps_nothing(const Sweep& sweep, const Window& window) {
  if (window.buffers() > 1) return false;
  if (!window.sliding) return sweep.blocks.count() == 1;
  const auto& bound = window.bounds[*window.sliding];
  return bound.spread() == 0 && bound.pace == std::floor(bound.pace);
}

void share_rooms(Sweep& sweep, const Pass& pass) {
  const auto parts = pass.parts();
  std::vector<std::size_t> last_uses(sweep.windows.size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (const auto role : {Role::read, Role::write})
      for_windows(sweep, *parts[part], role, [&](auto&, auto i) { last_uses[i] = part; });
  }
  std::vector<std::size_t> taken_until;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for_windows(sweep, *parts[part], Role::write, [&](auto&, std::size_t number) {
      auto& window = sweep.windows[number];
      if (window.room || !keeps_nothing(sweep, window)) return;
      // Of the free rooms it takes the one that grows least, and then the smallest.
      const auto misfit = [&](std::size_t room) {
        return std::pair(std::max(window.bytes(), sweep.rooms[room]) - sweep.rooms[room],
                         sweep.rooms[room]);
      };
      for (std::size_t room = 0; room < sweep.rooms.size(); ++room) {
        if (taken_until[room] < part && (!window.room || misfit(room) < misfit(*window.room)))
          window.room = room;
      }
      if (!window.room) {
        window.room = sweep.rooms.size();
        sweep.rooms.push_back(0);
        taken_until.push_back(0);
      }
      sweep.rooms[*window.room] = std::max(sweep.rooms[*window.room], window.bytes());
      taken_until[*window.room] = last_uses[number];
    });
  }
}

}  // namespace

void fold_windows(Sweep& sweep, const Pass& pass) {
  if (sweep.deep || pass.carries()) return;
  const auto in_step = [&](const Window& each) { return keeps_step(each, sweep.order.back()); };
  if (sweep.blocks.count() > 1 && sweep.irregulars.empty() &&
      std::ranges::all_of(sweep.windows, in_step))
    drop_spent_halos(sweep, pass);
  share_rooms(sweep, pass);
}

}  // namespace headrace::plan
