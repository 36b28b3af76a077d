#include "plan/build.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "plan/lower/fuse.hpp"
#include "plan/lower/placing.hpp"
#include "plan/sweep/blocking.hpp"
#include "plan/tile/division.hpp"
#include "plan/tile/encoding.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::plan {
namespace {

TileChoices tile_choices_of(const Pass& part) {
  TileChoices chosen{part.pieces.cuts, part.tiles.cuts, part.tasks.cuts, part.order,   part.fronts,
                     part.front_tasks, part.workers,    part.slots,      part.partials};
  for (std::size_t i = 0; i < part.operands.size(); ++i) {
    const auto& operand = part.operands[i];
    if (!operand.inside_out.empty()) chosen.inside_out[i] = operand.inside_out;
    if (operand.encoding) chosen.encoded.insert(i);
    if (operand.decoding)
      chosen.decoded[i] = {operand.decoding->packet_chunks, operand.decoding->packets};
  }
  return chosen;
}

void tile_as_chosen(Pass& part, const TileChoices& chosen, const std::vector<Store>& stores) {
  part.pieces = {part.extent, chosen.pieces};
  part.tiles = {part.extent, chosen.tiles};
  part.tasks = {part.extent, chosen.tasks};
  part.order = chosen.order;
  part.fronts = chosen.fronts;
  part.front_tasks = chosen.front_tasks;
  part.workers = chosen.workers;
  part.slots = chosen.slots;
  part.partials = chosen.partials;
  for (const auto& [number, axes] : chosen.inside_out) part.operands.at(number).inside_out = axes;
  // Where the encoder or decoder has gone missing since, the host takes the same pieces.
  for (const auto number : chosen.encoded) {
    auto& operand = part.operands.at(number);
    operand.encoding = encoding_of(stores[operand.stores[0]].layout, part);
  }
  for (const auto& [number, counts] : chosen.decoded) {
    auto& operand = part.operands.at(number);
    const auto& coding = stores[operand.stores[0]].layout.coding;
    if (!coding || !part.device->decoder_bytes) continue;
    Decoding decoding{*coding, counts.first, counts.second};
    const auto bytes = part.device->decoder_bytes(decoding);
    if (!bytes) continue;
    decoding.workspace_bytes = round_up(*bytes, buffer_alignment);
    operand.decoding = decoding;
  }
}

bool can_keep_chunks(const Pass& pass, const std::vector<Store>& stores) {
  const auto* fused = std::get_if<FusedKernel>(&pass.computation);
  if (fused == nullptr || fused->tape.size() != 1 || pass.operands.size() != 2 || pass.copies() ||
      !pass.stages.empty() || !pass.operands[0].streams(Role::read) ||
      !pass.operands[1].streams(Role::write) || pass.operands[1].stores.size() != 1)
    return false;
  const auto& from = stores[pass.operands[0].stores[0]].layout;
  const auto& to = stores[pass.operands[1].stores[0]].layout;
  const auto* selection = pass.operands[0].view->selection();
  if (from.chunk_form.empty() || from.chunk_form != to.chunk_form || from.chunks != to.chunks ||
      to.shape != pass.domain || selection == nullptr)
    return false;
  for (std::size_t axis = 0; axis < to.shape.size(); ++axis) {
    const auto [start, step, source] = (*selection)[axis];
    if (start % to.chunks[axis] != 0 || (to.shape[axis] > 1 && (step != 1 || source != axis)))
      return false;
  }
  return true;
}

}  // namespace

void cut_as_chosen(Pass& pass, const PassChoices& chosen, const std::vector<Store>& stores,
                   const Machine& machine) {
  if (!pass.stages.empty()) sweep_as_chosen(pass, chosen.sweep, stores, machine);
  for (std::size_t i = 0; i <= pass.stages.size(); ++i)
    tile_as_chosen(i < pass.stages.size() ? pass.stages[i] : pass, chosen.parts.at(i), stores);
}

PassChoices choices_of(const Pass& pass, const std::vector<std::size_t>& targets,
                       const Machine& machine) {
  const auto& sweep = pass.sweep;
  PassChoices chosen{targets,
                     static_cast<std::size_t>(std::ranges::find(machine.devices, pass.device) -
                                              machine.devices.begin()),
                     {sweep.blocks.cuts, sweep.order, sweep.backwards, sweep.whole_chunks,
                      sweep.overlaps, sweep.folds}};
  for (const auto* part : pass.parts()) chosen.parts.push_back(tile_choices_of(*part));
  return chosen;
}

Plan build_plan(const std::vector<Output>& outputs, const Machine& machine, Choices choices) {
  const auto nodes = graph::in_dependency_order(roots_of(outputs));
  StorageChoices storage;
  for (const auto& [number, chunks] : choices.stored) storage.kept[nodes.at(number).get()] = chunks;
  for (const auto number : choices.shared) storage.shared.insert(nodes.at(number).get());
  auto lowered = lower(outputs, choices.resident_bytes, storage);
  for (std::size_t i = 0; i < lowered.stores.size(); ++i)
    put_in(lowered.stores[i], choices.places.at(i));

  Plan plan{.device = machine.devices.back()};
  for (const auto& chosen : choices.passes) {
    machine.check_stop();
    const auto& device = machine.devices.at(chosen.device);
    if (chosen.device > 0 && device != device_of(lowered, chosen.targets, machine))
      fail<ResourceError>("it is planned for a kernel that {} lacks", device->name);
    auto& pass =
        plan.passes.emplace_back(fuse(lowered, chosen.targets, device, choices.resident_bytes));
    cut_as_chosen(pass, chosen, lowered.stores, machine);
    pass.keeps_chunks = can_keep_chunks(pass, lowered.stores);
    plan.buffers = larger(plan.buffers, buffers_of(pass));
  }
  plan.stores = std::move(lowered.stores);
  plan.compilers = std::min(machine.threads, plan.device->pace.compilers);
  plan.choices = std::move(choices);
  note_lifetimes(plan);
  plan.gpus = machine.gpus;
  if (machine.ranks > 1) divide(plan, machine.ranks);
  return plan;
}

}  // namespace headrace::plan
