#include "plan/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/errors.hpp"
#include "plan/cost/pieces.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::plan {
namespace {

std::string store_text(const Plan& plan, std::size_t number) {
  const auto& store = plan.stores[number];
  const auto& layout = store.layout;
  const auto type = fmt::format("{} {}", to_string(layout.dtype), to_string(layout.shape));
  if (store.place == Place::alarm) return "a check";

  if (store.place == Place::derived) {
    const auto* derive = store.origin->as<graph::Derive>();
    const auto* other = store.origin->as<graph::Take>() != nullptr ? "indexed rows" : "a merge";
    return fmt::format("{} of {}", derive != nullptr ? derive->how->name : other,
                       store_text(plan, store.bases[0].store));
  }
  if (!store.is_intermediate()) {
    return fmt::format("{}, {}{}{}", layout.label, type, layout.method.empty() ? "" : ", ",
                       layout.method);
  }
  return fmt::format("intermediate {}, {}, in {}", number, type,
                     store.place == Place::scratch ? "scratch"
                     : store.within                ? "its place in the output"
                     : store.place == Place::host  ? "host memory"
                                                   : "device memory");
}

std::string read_text(const Pass& pass, const Operand& operand, const std::vector<Flow>& flows) {
  auto text = format_bytes(whole_bytes(pass, operand));
  if (operand.residence == Residence::pass) text += ", read once and kept";
  for (const auto& flow : flows) {
    if (flow.operand != &operand) continue;
    if (const double factor = repetition(flow, pass.pieces) * pass.redecoding; factor > 1.005) {
      text += fmt::format(", read {:.3g} times over", factor);
    }
    if (!flow.decodes()) continue;
    if (pass.copies()) text += operand.decoding ? ", decoded on the GPU" : ", decoded on the CPU";
    const double decoded = coded_bytes(flow, pass.pieces) * pass.rounds;
    if (decoded > 1.1 * static_cast<double>(whole_bytes(pass, operand))) {
      text += fmt::format(", for which about {} are decoded",
                          format_bytes(static_cast<std::uint64_t>(std::min(decoded, 0x1p63))));
    }
  }
  return text;
}

std::string_view write_text(const Pass& pass, const Operand& operand, const Store& store) {
  if (const auto* pack = store.is_intermediate() ? store.origin->as<graph::Pack>() : nullptr)
    return pack->gives_positions ? ", as the positions where it is true" : ", where a mask is true";
  if (operand.encoding) return ", encoded on the GPU";
  return pass.keeps_chunks ? ", with whole chunks verified and copied as they are stored" : "";
}

std::string described(const Division& division, const Machine& machine) {
  const std::string_view sharers = machine.gpus > 1 ? "GPUs " : "ranks";
  if (division.ranks() > 1 && machine.ranks == 1)
    return fmt::format("  cores   take axis {} from {} on, and begin while the GPU starts\n",
                       division.axis, division.starts[1]);
  if (division.ranks() > 1)
    return fmt::format("  {}   {}, each with a stretch of axis {}\n", sharers, division.ranks(),
                       division.axis);
  return division.reason.empty()
             ? ""
             : fmt::format("  {}   only the first, since {}\n", sharers, division.reason);
}

std::string described(const Plan& plan, const Sweep& sweep) {
  const auto blocks = sweep.own_blocks();
  auto text = fmt::format("  blocks  {} of {}", blocks.count(), to_string(blocks.largest_cell()));
  if (sweep.deep) {
    text += fmt::format(", each summed in {} turn{} of {}", sweep.turns(),
                        sweep.turns() == 1 ? "" : "s", sweep.blocks.largest_cell().back());
  } else if (blocks.count() > 1) {
    text +=
        fmt::format(", {}along axis {}", sweep.backwards ? "backwards " : "", sweep.order.back());
  }
  for (const auto& window : sweep.windows) {
    text += fmt::format(
        "\n  holds   window{}: {} {} of {}{}", window.store,
        to_string(plan.stores[window.store].layout.dtype), to_string(window.capacity),
        to_string(window.shape),
        window.ahead && window.behind ? ", three times, to load ahead and write behind"
        : window.ahead                ? ", twice, to load a block ahead"
        : window.behind               ? ", twice, to write a block behind"
        : window.room ? fmt::format(", in turn with others in room {}", *window.room + 1)
                      : "");
  }
  return text + '\n';
}

std::string described(const Plan& plan, const Pass& pass) {
  std::string text;
  const auto line = [&](std::string_view title, std::string_view fact) {
    text += fmt::format("  {:8}{}\n", title, fact);
  };
  const auto flows = flows_of(pass, plan.stores);
  std::vector<std::string> names;
  int reads = 0;
  int writes = 0;
  for (const auto& operand : pass.operands) {
    if (operand.role == Role::index || operand.role == Role::temporary) {
      names.emplace_back("index");
    } else if (operand.is_window()) {
      names.push_back(fmt::format("window{}", operand.stores[0]));
    } else if (operand.role == Role::read) {
      names.push_back(fmt::format("in{}", reads++));
      line("read", fmt::format("{} = {}: {}", names.back(), store_text(plan, operand.stores[0]),
                               read_text(pass, operand, flows)));
    } else {
      names.push_back(fmt::format("out{}", writes++));
      for (const auto store : operand.stores) {
        line("write", fmt::format("{} = {}: {}{}", names.back(), store_text(plan, store),
                                  format_bytes(plan.stores[store].bytes()),
                                  write_text(pass, operand, plan.stores[store])));
      }
    }
  }
  const auto steps = pass.kernel() != nullptr
                         ? std::vector{pass.kernel()->describe(names)}
                         : describe(std::get<FusedKernel>(pass.computation), names);
  line("kernel", fmt::format("{}", fmt::join(steps, "\n          ")));
  const auto grid_line = [&](std::string_view title, const Grid& grid) {
    line(title, fmt::format("{} of {}", grid.count(), to_string(grid.largest_cell())));
  };
  if (pass.copies()) grid_line("pieces", pass.pieces);
  grid_line("tiles", pass.tiles);
  if (pass.tasks.cuts != pass.tiles.cuts) grid_line("tasks", pass.tasks);
  line("workers", pass.copies() ? fmt::format("{}, feeding {} streams", pass.workers, pass.slots)
                                : std::to_string(pass.workers));
  return text;
}

}  // namespace

std::int64_t moved_bytes(const Pass& pass) {
  std::int64_t bytes = 0;
  for (const auto* part : pass.parts()) {
    for (const auto& operand : part->operands) {
      if ((operand.role == Role::read || operand.role == Role::write) && !operand.is_window())
        bytes += whole_bytes(*part, operand);
    }
  }
  return bytes;
}

std::string memory_text(const Budget& memory, const Machine& machine) {
  const auto host = format_bytes(memory.host) + " on the host";
  return machine.preferred().has_own_memory
             ? fmt::format("{}, {} on the device", host, format_bytes(memory.device))
             : host;
}

std::string explain(const Plan& plan, const Machine& machine,
                    const std::function<std::string(const Pass&)>& launch) {
  std::string text;
  for (std::size_t i = 0; i < plan.passes.size(); ++i) {
    const auto& pass = plan.passes[i];
    text += fmt::format("\npass {} of {}, over {}, moves {}\n", i + 1, plan.passes.size(),
                        to_string(pass.domain), format_bytes(moved_bytes(pass)));
    if (pass.device != plan.device)
      text += fmt::format("  device  {}, since {} lacks one of its kernels\n", pass.device->name,
                          plan.device->name);
    text += described(pass.division, machine);
    if (!pass.stages.empty()) text += described(plan, pass.sweep);
    int stage = 0;
    for (const auto* part : pass.parts()) {
      if (!pass.stages.empty()) text += fmt::format(" stage {}\n", ++stage);
      text += fmt::format("{}  launch  {}\n", described(plan, *part), launch(*part));
    }
    text += fmt::format("  buffers {}\n", memory_text(buffers_of(pass), machine));
  }
  return text;
}

}  // namespace headrace::plan
