#include "plan/lower/kernel_stage.hpp"

namespace headrace::plan {

Pass kernel_stage(const Lowered& lowered, const Target& target) {
  const auto& node = *target.kernel;
  const auto& kernel = node.as<graph::KernelCall>()->kernel;
  Pass pass;
  pass.domain = pass.extent = target.domain;
  pass.origin = target.origin;
  pass.computation = kernel;
  const auto add = [&](Role role, std::size_t store) -> Operand& {
    return pass.operands.emplace_back(
        Operand{.role = role,
                .residence = Residence::in_place,
                .item_bytes = width(lowered.stores[store].layout.dtype),
                .varying = ~AxisSet(),
                .stores = {store},
                .ranges = graph::identity_ranges(node.shape.size())});
  };
  for (std::size_t i = 0; i < node.arguments.size(); ++i) {
    auto& operand =
        add(Role::read, lowered.values[i == 0 ? target.value : target.others[i - 1]].store);
    auto footprint = kernel->footprint(i);
    operand.is_by_own_index = footprint.is_by_own_index || !footprint.is_regular();
    if (!footprint.is_regular()) {
      operand.irregular = std::make_shared<const graph::Footprint>(std::move(footprint));
      continue;
    }
    operand.ranges = std::move(footprint.ranges);
    operand.along = footprint.summed_axis;
    if (footprint.selection)
      operand.view = View(node.shape).select(*footprint.selection, node.arguments[i]->shape);
  }
  for (const auto store : target.stores) add(Role::write, store);
  if (const auto& carry = kernel->carry)
    pass.operands.back().ranges[carry->axis] = AxisRange::whole(carry->length);
  return pass;
}

}  // namespace headrace::plan
