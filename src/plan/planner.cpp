#include "plan/planner.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "plan/blocking.hpp"
#include "plan/division.hpp"
#include "plan/footprint.hpp"
#include "plan/fuse.hpp"
#include "plan/legalize.hpp"
#include "plan/revise.hpp"
#include "plan/simplify.hpp"
#include "plan/tiling.hpp"

namespace headrace::plan {
namespace {

/// What a worker needs to gather scattered elements from a scratch file.
constexpr std::int64_t gather_bytes = 64 * KiB;

/// How much memory goes to keeping things, rather than to streaming them.
struct Allowance {
  Budget stores;
  std::int64_t resident_bytes = 0;
  bool improves_traffic = true;  ///< Scratch and windows take a little memory too.
};

/// Words for a call that alone takes much of this room, if the pass has one.
std::string oversized_call(const Pass& pass, std::int64_t room_bytes) {
  for (const auto& stage : pass.stages) {
    const auto* factor = std::get_if<FactorKernel>(&stage.kernel);
    if (factor != nullptr && factor->rows * factor->columns * width(factor->dtype) > room_bytes / 8)
      return fmt::format("; {} must hold a matrix of {} x {} whole", factor->name(), factor->rows,
                         factor->columns);
    const auto* custom = std::get_if<CustomKernel>(&stage.kernel);
    if (custom != nullptr && custom->room_bytes > room_bytes / 8)
      return fmt::format("; each tile of {} takes {}, for its whole axes, halo and workspace",
                         printable(custom->code->options.name), format_bytes(custom->room_bytes));
    const auto* fourier = std::get_if<FourierKernel>(&stage.kernel);
    if (fourier != nullptr && fourier->library_bytes() > room_bytes / 8)
      return fmt::format(
          "; a transform of {} points has no factors to split it by, unless it is padded with n",
          fourier->length());
  }
  return {};
}

/// One try at a plan, which is void if it adds to the choices. Each of its passes may add one.
class Attempt {
 public:
  Attempt(const std::vector<Output>& outputs, const Machine& machine, const Allowance& allowance,
          Choices& choices)
      : machine_(machine),
        allowance_(allowance),
        choices_(choices),
        lowered_(lower(outputs, allowance.resident_bytes, choices)) {
    const auto groups = group_targets(lowered_);
    revised_ = keep_unwindowable(lowered_, groups, choices);
    if (revised_) return;
    place_stores(groups);
    room_ = machine.budget - plan_.intermediates;
    for (const auto& group : groups) add_passes(group);
  }

  bool revised() const { return revised_; }

  /// The budget that the passes which did not fit need.
  const std::optional<Budget>& shortfall() const { return shortfall_; }
  const std::string& cause() const { return cause_; }

  Plan take() {
    plan_.staged = machine_.staged;
    plan_.stores = std::move(lowered_.stores);
    for (std::size_t number = 0; number < plan_.passes.size(); ++number) {
      for (const auto* part : plan_.passes[number].parts()) {
        for (const auto& operand : part->operands) {
          for (const auto used : operand.stores) {
            auto& store = plan_.stores[used];
            if (operand.role != Role::read) store.first_pass = number;
            store.last_pass = number;
            if (operand.role == Role::read && store.place != Place::derived) continue;
            for (const auto& base : store.bases) plan_.stores[base.store].last_pass = number;
          }
        }
      }
    }
    return std::move(plan_);
  }

 private:
  /// The smallest intermediates get memory first: they spare the most reading for what they take.
  void place_stores(const std::vector<Group>& groups) {
    auto& stores = lowered_.stores;
    std::vector<std::pair<std::size_t, std::size_t>> lives(stores.size());
    // Ranks unite their intermediates on the host.
    std::vector<bool> addressable(stores.size(), machine_.staged && machine_.ranks == 1);
    for (std::size_t number = 0; number < groups.size(); ++number) {
      for (const auto target : groups[number]) {
        for (const auto store : lowered_.targets[target].stores) {
          lives[store].first = number;
          if (lowered_.targets[target].reduce) addressable[store] = false;  // The host finishes it.
        }
      }
      for (const auto& load : lowered_.loads_for(groups[number])) {
        lives[load.store].second = number;
        if (!load.view.linear()) addressable[load.store] = false;
      }
    }
    for (std::size_t store = 0; store < stores.size(); ++store) {
      for (const auto& base : stores[store].bases)
        addressable[store] = addressable[base.store] = false;
    }
    std::vector<std::size_t> waiting;
    for (std::size_t store = 0; store < stores.size(); ++store) {
      if (stores[store].place == Place::scratch) waiting.push_back(store);
    }
    std::ranges::stable_sort(waiting, {}, [&](std::size_t store) { return stores[store].bytes(); });

    std::vector<Budget> held(groups.size());
    for (const auto number : waiting) {
      auto& store = stores[number];
      const auto during = std::span(held).subspan(lives[number].first,
                                                  lives[number].second - lives[number].first + 1);
      const auto reserve = [&](std::int64_t Budget::*memory) {
        const auto bytes = round_up(store.bytes(), buffer_alignment);
        const auto peak = std::ranges::max(during, {}, memory).*memory + bytes;
        if (peak > allowance_.stores.*memory) return false;
        for (auto& each : during) each.*memory += bytes;
        plan_.intermediates.*memory = std::max(plan_.intermediates.*memory, peak);
        return true;
      };
      if (addressable[number] && reserve(&Budget::device)) {
        store.place = Place::device;
      } else if (reserve(&Budget::host)) {
        store.place = Place::host;
        store.layout.in_memory = true;
      } else {
        const auto chunk = element_count(store.layout.chunks) * width(store.layout.dtype);
        store.layout.scratch_bytes =
            std::max({store.layout.scratch_bytes, chunk, std::min(store.bytes(), gather_bytes)});
        continue;
      }
      store.layout.chunks.clear();
    }
  }

  void add_passes(const Group& group) {
    Pass pass = fuse(lowered_, group, machine_, allowance_.resident_bytes);
    const auto need =
        (pass.stages.empty() ? tile : tile_in_blocks)(pass, lowered_.stores, machine_, room_);
    if (!need) {
      revised_ |= allowance_.improves_traffic &&
                  improve_traffic(pass, lowered_, machine_, room_.host, choices_);
      plan_.buffers = larger(plan_.buffers, footprint(pass, machine_));
      plan_.passes.push_back(std::move(pass));
    } else if (group.size() == 1) {
      revised_ |= split_sweep(pass, lowered_.stores, choices_);
      if (!shortfall_ || !shortfall_->covers(*need))
        cause_ = oversized_call(pass, machine_.staged ? room_.device : room_.host);
      shortfall_ = larger(shortfall_.value_or(Budget{}), *need);
    } else {
      const auto middle = group.begin() + std::ssize(group) / 2;
      add_passes({group.begin(), middle});
      add_passes({middle, group.end()});
    }
  }

  const Machine& machine_;
  Allowance allowance_;
  Choices& choices_;
  bool revised_ = false;
  Lowered lowered_;
  Plan plan_;
  Budget room_;
  std::optional<Budget> shortfall_;
  std::string cause_;
};

[[noreturn]] void refuse(const Budget& budget, const Budget& need, const std::string& cause) {
  std::string message;
  const auto add = [&](std::string_view memory, std::int64_t has, std::int64_t needs) {
    if (needs <= has) return;
    const auto enough = needs > MiB ? fmt::format("{}MiB", ceil_div(needs, MiB))
                                    : fmt::format("{}KiB", ceil_div(needs, KiB));
    message +=
        fmt::format("{}{} of {} memory is too little for this program: --{}-memory {} would do",
                    message.empty() ? "" : "; ", format_bytes(has), memory, memory, enough);
  };
  add("host", budget.host, need.host);
  add("device", budget.device, need.device);
  throw ResourceError(message + cause);
}

std::vector<std::string> warnings_of(const std::vector<expr::NodePtr>& roots) {
  std::vector<std::string> warnings;
  for (const auto& node : expr::in_dependency_order(roots)) {
    if (!node->warning.empty() && std::ranges::find(warnings, node->warning) == warnings.end()) {
      warnings.emplace_back(node->warning);
    }
  }
  return warnings;
}

}  // namespace

Plan make_plan(std::vector<Output> outputs, const Machine& machine) {
  std::vector<expr::NodePtr> roots;
  roots.reserve(outputs.size());
  for (const auto& output : outputs) roots.push_back(output.node);
  const auto legal = legalize(simplify(roots), machine);
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].node = legal[i];

  const auto& budget = machine.budget;
  const Allowance generous{{budget.host / 2, budget.device / 4},
                           std::min(budget.host, machine.staged ? budget.device : budget.host) / 4};
  Budget need;
  std::string cause;
  for (const auto& allowance : {generous, Allowance{}, Allowance{{}, 0, false}}) {
    Choices choices;
    std::optional<Attempt> attempt;
    while (!attempt || attempt->revised()) attempt.emplace(outputs, machine, allowance, choices);
    if (attempt->shortfall()) {
      need = *attempt->shortfall();
      cause = attempt->cause();
      continue;
    }
    Plan plan = attempt->take();
    plan.warnings = warnings_of(roots);
    if (machine.ranks > 1) divide(plan, machine.ranks);
    return plan;
  }
  refuse(budget, need, cause);
}

Shape natural_chunks(const expr::NodePtr& node) {
  const auto& shape = node->shape;
  const auto lowered = lower({{node, {.chunks = shape}}}, 0);
  const auto elements = MiB / width(node->dtype);
  Shape chunks = leading_block(shape, elements);
  std::int64_t most = 0;
  for (const auto& load : lowered.loads_for({lowered.targets.size() - 1})) {
    const auto& store = lowered.stores[load.store];
    if (store.layout.chunks.empty() || store.bytes() <= most || load.view.domain() != shape)
      continue;
    most = store.bytes();
    chunks = Grid{shape, load.view.chunk_cuts(store.layout.chunks)}.largest_cell();
  }
  // Small chunks compress badly and large ones need large budgets.
  for (auto axis = shape.size(); axis-- > 0;) {
    while (element_count(chunks) < elements / 8 && chunks[axis] < shape[axis]) {
      chunks[axis] = std::min(2 * chunks[axis], shape[axis]);
    }
  }
  for (auto& extent : chunks) {
    while (element_count(chunks) > 4 * elements && extent > 1) extent = ceil_div(extent, 2);
  }
  return chunks;
}

}  // namespace headrace::plan
