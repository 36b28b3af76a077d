#include "plan/tile/division.hpp"

#include <algorithm>

namespace headrace::plan {
namespace {

/// An outer axis gives longer reads, so an inner one must be this much more even.
constexpr double inner_axis_handicap = 1.1;

double imbalance_along(std::int64_t cells, int ranks) {
  return static_cast<double>(round_up(cells, ranks)) / static_cast<double>(cells);
}

/// Why other ranks cannot use a store, or nothing.
std::string obstacle_in(const Plan& plan, std::size_t number) {
  const auto& store = plan.stores[number];
  if (store.place == Place::scratch && plan.gpus == 1)
    return "it uses scratch, which a larger budget may spare";
  for (const auto& base : store.bases) {
    if (auto reason = obstacle_in(plan, base.store); !reason.empty()) return reason;
  }
  return {};
}

Division division_of(const Plan& plan, const Pass& pass, int ranks) {
  for (const auto* part : pass.parts()) {
    for (const auto& operand : part->operands) {
      for (const auto store : operand.stores) {
        if (auto reason = obstacle_in(plan, store); !reason.empty()) return {.reason = reason};
      }
    }
  }
  const auto grid = pass.stages.empty() ? pass.tasks : pass.sweep.own_blocks();
  const auto cells = divisible_cells(grid, pass.sweep, pass.carries());
  if (element_count(cells) == 1)
    return {.reason = grid.count() > 1 ? "each block needs the one before" : "it is a single step"};

  Division division;
  for (std::size_t axis = 1; axis < cells.size(); ++axis) {
    if (inner_axis_handicap * imbalance_along(cells[axis], ranks) <
        imbalance_along(cells[division.axis], ranks))
      division.axis = axis;
  }
  const auto count = cells[division.axis];
  const auto working = std::min<std::int64_t>(ranks, count);
  for (std::int64_t rank = 0; rank < working; ++rank)
    division.starts.push_back(grid.cuts[division.axis].first_of(even_start(count, working, rank)));
  division.starts.push_back(pass.domain[division.axis]);
  return division;
}

void add_grid(Digest& digest, const Grid& grid) {
  digest.add(grid.space);
  for (const auto& cuts : grid.cuts) digest.add(Shape{cuts.period, cuts.phase, cuts.step});
}

Shape as_numbers(const std::vector<std::size_t>& list) { return {list.begin(), list.end()}; }

}  // namespace

double imbalance(const Shape& cells, int ranks) {
  double least = ranks;
  for (const auto count : cells) least = std::min(least, imbalance_along(count, ranks));
  return least;
}

Shape divisible_cells(const Grid& grid, const Sweep& sweep, bool scans) {
  auto cells = grid.cells();
  if (scans && !sweep.deep && !cells.empty()) cells[sweep.order.back()] = 1;
  return cells;
}

void divide(Plan& plan, int ranks) {
  for (auto& pass : plan.passes) pass.division = division_of(plan, pass, ranks);
}

std::size_t same_axis(const Shape& from, std::size_t axis, const Shape& to) {
  auto before =
      std::count_if(from.begin(), from.begin() + axis, [](auto length) { return length != 1; });
  std::size_t found = 0;
  while (to.at(found) == 1 || before-- > 0) ++found;
  return found;
}

std::vector<Box> written_boxes(const Plan& plan, std::size_t output) {
  const auto store = std::ranges::find_if(plan.stores, [&](const Store& each) {
    return each.place == Place::output && each.output == output;
  });
  if (store->layout.joint != Joint::in_boxes) return {};
  const auto& pass = plan.passes.at(store->first_pass);
  const auto writer = std::ranges::find_if(pass.operands, [&](const Operand& each) {
    return std::ranges::count(each.stores, store - plan.stores.begin()) != 0;
  });
  if (pass.division.ranks() == 1 || pass.exchanges(*writer)) return {};
  auto space = restrict_to(pass.domain, writer->varying);
  space.insert(space.begin(), writer->planes());
  const auto axis = same_axis(space, pass.division.axis + 1, store->layout.shape);
  std::vector<Box> boxes(pass.division.ranks(), Box::whole(store->layout.shape));
  for (std::size_t rank = 0; rank < boxes.size(); ++rank) {
    boxes[rank].start[axis] = pass.division.starts[rank];
    boxes[rank].extent[axis] = pass.division.starts[rank + 1] - pass.division.starts[rank];
  }
  return boxes;
}

std::string outline(const Plan& plan) {
  Digest digest;
  for (const auto& store : plan.stores) {
    digest.add(Shape{static_cast<int>(store.place), static_cast<int>(store.first_pass)});
    digest.add(to_string(store.layout.dtype));
    digest.add(store.layout.shape);
    digest.add(store.layout.chunks);
  }
  for (const auto& pass : plan.passes) {
    add_grid(digest, pass.tasks);
    add_grid(digest, pass.sweep.blocks);
    digest.add(as_numbers(pass.order));
    digest.add(as_numbers(pass.sweep.order));
    digest.add(Shape{pass.fronts, pass.front_tasks, pass.sweep.backwards ? 1 : 0});
    for (const auto& window : pass.sweep.windows) digest.add(window.capacity);
    for (const auto& operand : pass.operands) {
      digest.add(as_numbers(operand.stores));
      digest.add(Shape{operand.item_bytes});
    }
  }
  return digest.hex();
}

}  // namespace headrace::plan
