#include "plan/plan.hpp"

#include <algorithm>

namespace headrace::plan {
namespace {

/// The axes whose index changes while one window fills: from the first along which a state's
/// elements are spread over several tasks.
AxisSet axes_within_window(const Pass& pass, const Operand& state) {
  AxisSet within;
  for (const auto axis : pass.order) {
    const bool split = !state.varying[axis] && pass.tasks.cuts[axis].cells(pass.domain[axis]) > 1;
    within[axis] = within.any() || split;
  }
  return within;
}

}  // namespace

const Source* Store::source() const {
  const auto* input = place == Place::input ? origin->as<expr::Input>() : nullptr;
  return input == nullptr ? nullptr : input->source.get();
}

Task Pass::task(std::int64_t number) const {
  const auto cells = tasks.cells();
  Shape position(cells.size());
  const auto turn = number / front_tasks;
  const auto turns = element_count(cells) / front_tasks;
  auto rest = (even_start(turns, fronts, turn % fronts) + turn / fronts) * front_tasks +
              number % front_tasks;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    position[*axis] = rest % cells[*axis];
    rest /= cells[*axis];
  }
  return {number, tasks.cell(position)};
}

bool Pass::decodes_on_device() const {
  return std::ranges::any_of(operands,
                             [](const Operand& each) { return each.decoding.has_value(); });
}

std::int64_t Pass::window_tasks(const Operand& state) const {
  return element_count(restrict_to(tasks.cells(), axes_within_window(*this, state)));
}

Box Pass::window(const Operand& state, const Box& task) const {
  const auto within = axes_within_window(*this, state);
  Box box = task;
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    if (!within[axis]) continue;
    box.start[axis] = 0;
    box.extent[axis] = domain[axis];
  }
  return restrict_to(box, state.varying);
}

}  // namespace headrace::plan
