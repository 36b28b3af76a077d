#include "plan/lower/fuse.hpp"

#include <map>

#include "plan/lower/kernel_stage.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::plan {
namespace {

using Code = Instruction::Code;

class Fuser {
 public:
  Fuser(const Lowered& lowered, const DeviceModel& device, std::int64_t resident_bytes)
      : lowered_(lowered), device_(device), resident_left_(resident_bytes) {}

  Pass fuse(const Group& group) {
    const auto& first = lowered_.targets[group.front()];
    pass_.domain = pass_.extent = kernel_.domain = first.domain;
    pass_.origin = first.origin;
    for (const auto number : lowered_.values_for(group)) add_value(number);
    for (const auto number : group) {
      const auto& target = lowered_.targets[number];
      target.reduce ? add_fold(target) : add_write(target);
    }
    kernel_.operands = pass_.operands.size();
    pass_.computation = std::move(kernel_);
    return std::move(pass_);
  }

 private:
  bool addressable(std::size_t number) const {
    const auto& store = lowered_.stores[number];
    if (store.place == Place::window) return true;
    return device_.has_own_memory
               ? store.place == Place::device || store.layout.gpu == device_.ordinal
               : store.layout.in_memory && !store.within;
  }

  std::size_t add(Operand operand) {
    for (const auto store : operand.stores) {
      const auto bytes = round_up(lowered_.stores[store].layout.spare_bytes, buffer_alignment);
      pass_.spare_bytes = std::max(pass_.spare_bytes, bytes);
    }
    pass_.operands.push_back(std::move(operand));
    return pass_.operands.size() - 1;
  }

  std::size_t add_index(Linear index) {
    return add({.role = Role::index, .residence = Residence::in_place, .linear = std::move(index)});
  }

  void add_temporary(DType dtype) {
    add({.role = Role::temporary, .item_bytes = width(dtype), .varying = ~AxisSet()});
  }

  std::size_t add_read(const Value& value) {
    const auto& store = lowered_.stores[value.store];
    Operand operand{.item_bytes = width(store.layout.dtype),
                    .varying = value.view->varying(),
                    .stores = {value.store},
                    .view = value.view};
    const auto count = element_count(restrict_to(pass_.domain, operand.varying));
    if (store.place == Place::window) {
      operand.residence = Residence::in_place;
      operand.ranges = graph::ranges_of(*value.view->selection());
      operand.along = value.along;
      if (value.along)
        operand.ranges[*value.along] = AxisRange::whole(store.layout.shape[*value.along]);
      if (value.instruction.code > Code::gather) operand.across = store.layout.shape[0];
    } else if (const auto linear = addressable(value.store) ? value.view->linear() : std::nullopt) {
      operand.residence = Residence::in_place;
      operand.linear = *linear;
    } else if (count < element_count(pass_.domain) &&
               count * operand.item_bytes <= resident_left_) {
      operand.residence = Residence::pass;
      resident_left_ -= count * operand.item_bytes;
    }
    return add(std::move(operand));
  }

  void add_value(std::size_t number) {
    const auto& value = lowered_.values[number];
    Instruction step = value.instruction;
    for (auto& argument : step.arguments) argument = position_.at(argument);
    if (value.view) step.operand = add_read(value);
    if (step.code == Code::index) step.operand = add_index(value.index);
    if (device_.has_own_memory && step.compiled() != nullptr) {
      step.operand = pass_.operands.size();
      for (const auto argument : step.arguments) add_temporary(kernel_.tape[argument].dtype);
      add_temporary(step.dtype);
    }
    position_[number] = kernel_.tape.size();
    if (step.code == Code::check) {
      // What it checks is passed on as it is, and not copied.
      position_[number] = step.arguments[0];
      step.arguments = {step.arguments[1]};
      step.dtype = DType::boolean;
      step.uniform = kernel_.tape[step.arguments[0]].uniform;
    }
    kernel_.tape.push_back(std::move(step));
  }

  void add_write(const Target& target) {
    const auto value = position_.at(target.value);
    const auto& store = lowered_.stores[target.stores[0]];
    const auto operand =
        add({.role = Role::write,
             .residence = addressable(target.stores[0]) && store.bases.empty() ? Residence::in_place
                                                                               : Residence::tile,
             .item_bytes = width(kernel_.tape[value].dtype),
             .varying = ~AxisSet(),
             .stores = target.stores,
             .linear = {0, pitches(pass_.domain)}});
    if (store.place == Place::window)
      pass_.operands[operand].ranges = graph::identity_ranges(pass_.domain.size());
    kernel_.writes.push_back({value, operand});
  }

  void add_fold(const Target& target) {
    const auto& reduce = *target.reduce;
    const auto value = position_.at(target.value);
    const auto reducer = reduce.reduction->reducer(kernel_.tape[value].dtype);
    const auto operand = add({.role = Role::state,
                              .residence = Residence::task,
                              .item_bytes = reducer.state_bytes,
                              .varying = ~reduce.axes,
                              .stores = target.stores,
                              .reducer = reducer,
                              .ddof = reduce.ddof,
                              .groups = reduce.groups});
    Fold fold{value, operand, reduce.reduction, reduce.axes, std::nullopt, reduce.groups};
    if (target.label) fold.label = position_.at(*target.label);
    if (reduce.reduction->family == ops::Family::position) {
      auto strides = pitches(restrict_to(pass_.domain, reduce.axes));
      for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        if (!reduce.axes[axis]) strides[axis] = 0;
      }
      fold.position = add_index({0, strides});
    }
    kernel_.folds.push_back(fold);
  }

  const Lowered& lowered_;
  const DeviceModel& device_;
  std::int64_t resident_left_;
  Pass pass_;
  FusedKernel kernel_;
  std::map<std::size_t, std::size_t> position_;  ///< Of each value on the tape.
};

}  // namespace

FusedKernel fused_kernel(const Lowered& lowered, const Group& targets, const DeviceModel& device) {
  return std::get<FusedKernel>(Fuser(lowered, device, 0).fuse(targets).computation);
}

Pass fuse(const Lowered& lowered, const Group& group, const DevicePtr& device,
          std::int64_t resident_bytes) {
  const auto stages = lowered.stages_for(group);
  resident_bytes /= std::ssize(stages) + 1;
  const auto part = [&](const Group& targets) {
    const auto& first = lowered.targets[targets.front()];
    Pass pass = first.kernel ? kernel_stage(lowered, first)
                             : Fuser(lowered, *device, resident_bytes).fuse(targets);
    pass.device = device;
    pass.workspace_bytes = round_up(device->workspace_bytes(pass.computation), buffer_alignment);
    return pass;
  };
  Pass pass = part(group);
  for (const auto stage : stages) pass.stages.push_back(part({stage}));
  return pass;
}

}  // namespace headrace::plan
