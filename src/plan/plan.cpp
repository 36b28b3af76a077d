#include "plan/plan.hpp"

#include <algorithm>

namespace headrace::plan {
namespace {

/// The axes whose index changes while one accumulator fills: from the first along which a state's
/// elements are spread over several cells.
AxisSet axes_within_accumulator(const Grid& grid, const std::vector<std::size_t>& order,
                                const Operand& state) {
  AxisSet within;
  for (const auto axis : order) {
    const bool split = !state.varying[axis] && grid.cuts[axis].cells(grid.space[axis]) > 1;
    within[axis] = within.any() || split;
  }
  return within;
}

}  // namespace

const Source* Store::source() const {
  const auto* input = place == Place::input ? origin->as<graph::Input>() : nullptr;
  return input == nullptr ? nullptr : input->source.get();
}

Grid Pass::spread(const Grid& grid) const {
  Grid result{domain, grid.cuts};
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    if (grid.cuts[axis].cells(extent[axis]) == 1) result.cuts[axis] = {.period = domain[axis]};
  }
  return result;
}

Box Pass::share(int rank) const {
  Box box = Box::whole(domain);
  if (division.starts.empty()) return box;
  box.start[division.axis] = division.starts.at(rank);
  box.extent[division.axis] = division.starts.at(rank + 1) - division.starts[rank];
  return box;
}

std::int64_t Pass::steps(const Box& share) const {
  return element_count((stages.empty() ? tasks : sweep.own_blocks()).positions_in(share).extent);
}

const graph::Kernel* Pass::kernel() const {
  const auto* called = std::get_if<graph::KernelPtr>(&computation);
  return called != nullptr ? called->get() : nullptr;
}

bool Pass::has_kernel(const std::function<bool(const graph::Kernel&)>& holds) const {
  return std::ranges::any_of(stages, [&](const Pass& stage) {
    return stage.kernel() != nullptr && holds(*stage.kernel());
  });
}

std::int64_t Pass::depth() const {
  for (const auto& stage : stages) {
    if (stage.kernel() != nullptr && stage.kernel()->depth > 0) return stage.kernel()->depth;
  }
  return 0;
}

bool Pass::carries() const {
  return has_kernel([](const graph::Kernel& each) { return each.carry.has_value(); });
}

const Operand& Pass::filling() const {
  return *std::ranges::find(operands, Role::write, &Operand::role);
}

std::vector<const Pass*> Pass::parts() const {
  std::vector<const Pass*> all;
  all.reserve(stages.size() + 1);
  for (const auto& stage : stages) all.push_back(&stage);
  all.push_back(this);
  return all;
}

Task Pass::task(std::int64_t number, const Grid& grid, const Box& within) const {
  auto [position, cells] = grid.positions_in(within);
  const auto turn = number / front_tasks;
  const auto turns = element_count(cells) / front_tasks;
  auto rest = (even_start(turns, fronts, turn % fronts) + turn / fronts) * front_tasks +
              number % front_tasks;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    position[*axis] += rest % cells[*axis];
    rest /= cells[*axis];
  }
  return {number, intersection(grid.cell(position), within)};
}

bool Pass::codes_on_device() const {
  return std::ranges::any_of(operands,
                             [](const Operand& each) { return each.decoding || each.encoding; });
}

bool Pass::needs_workers() const {
  return std::ranges::any_of(operands, [](const Operand& each) {
    return each.residence == Residence::tile || each.residence == Residence::task;
  });
}

bool Pass::merges(const Operand& state) const {
  return restrict_to(extent, ~state.varying) != restrict_to(domain, ~state.varying) ||
         element_count(restrict_to(tasks.cells(), ~state.varying)) > 1;
}

bool Pass::exchanges(const Operand& state) const {
  const auto axis = division.axis;
  return division.ranks() > 1 && state.role == Role::state && merges(state) &&
         (!state.varying[axis] ||
          accumulator(state, Box::whole(Shape(domain.size(), 1))).extent[axis] == domain[axis]);
}

std::int64_t Pass::accumulator_tasks(const Operand& state) const {
  return element_count(restrict_to(tasks.cells(), axes_within_accumulator(tasks, order, state)));
}

Box Pass::accumulator(const Operand& state, const Box& task) const {
  const bool blocked = extent != domain;
  const auto within = blocked ? axes_within_accumulator(sweep.blocks, sweep.order, state)
                              : axes_within_accumulator(tasks, order, state);
  const Grid blocks = blocked ? sweep.own_blocks() : Grid{};
  Box box = blocked ? blocks.cell(blocks.positions_in(task).start) : task;
  for (std::size_t axis = 0; axis < domain.size(); ++axis) {
    if (!within[axis]) continue;
    box.start[axis] = 0;
    box.extent[axis] = domain[axis];
  }
  return restrict_to(box, state.varying);
}

}  // namespace headrace::plan
