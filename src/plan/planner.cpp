#include "plan/planner.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "plan/blocking.hpp"
#include "plan/division.hpp"
#include "plan/footprint.hpp"
#include "plan/fuse.hpp"
#include "plan/legalize.hpp"
#include "plan/placing.hpp"
#include "plan/simplify.hpp"
#include "plan/tiling.hpp"
#include "plan/traffic.hpp"
#include "plan/variations.hpp"

namespace headrace::plan {
namespace {

/// Each takes 15 MiB or more, which no budget counts.
constexpr int most_compilers = 8;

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
  Attempt(const std::vector<Output>& outputs, const Machine& machine, Approach approach)
      : machine_(machine),
        approach_(std::move(approach)),
        lowered_(lower(outputs, approach_.resident_bytes, approach_.choices)) {
    const auto groups = group_targets(lowered_);
    revised_ = keep_unwindowable(lowered_, groups, approach_.choices);
    if (revised_) return;
    plan_.intermediates = place_stores(lowered_, groups, machine, approach_.stores);
    room_ = machine.budget - plan_.intermediates;
    for (const auto& group : groups) add_passes(group);
  }

  /// The first that is not void.
  static Attempt settled(const std::vector<Output>& outputs, const Machine& machine,
                         Approach approach) {
    for (;;) {
      Attempt attempt(outputs, machine, std::move(approach));
      if (!attempt.revised_) return attempt;
      approach = std::move(attempt.approach_);
    }
  }

  /// The budget that the passes which did not fit need.
  const std::optional<Budget>& shortfall() const { return shortfall_; }
  const std::string& cause() const { return cause_; }

  Plan take() {
    plan_.staged = machine_.staged;
    plan_.stores = std::move(lowered_.stores);
    note_lifetimes(plan_);
    return std::move(plan_);
  }

 private:
  void add_passes(const Group& group) {
    Pass pass = fuse(lowered_, group, machine_, approach_.resident_bytes);
    const auto need =
        (pass.stages.empty() ? tile : tile_in_blocks)(pass, lowered_.stores, machine_, room_);
    if (!need) {
      revised_ |= approach_.improves_traffic &&
                  improve_traffic(pass, lowered_, machine_, room_.host, approach_.choices);
      plan_.buffers = larger(plan_.buffers, footprint(pass, machine_));
      plan_.passes.push_back(std::move(pass));
    } else if (group.size() == 1) {
      revised_ |= split_sweep(pass, lowered_.stores, approach_.choices);
      if (!shortfall_ || !shortfall_->covers(*need))
        cause_ = oversized_call(pass, room_.*machine_.kernel_memory());
      shortfall_ = larger(shortfall_.value_or(Budget{}), *need);
    } else {
      const auto middle = group.begin() + std::ssize(group) / 2;
      add_passes({group.begin(), middle});
      add_passes({middle, group.end()});
    }
  }

  const Machine& machine_;
  Approach approach_;
  bool revised_ = false;
  Lowered lowered_;
  Plan plan_;
  Budget room_;
  std::optional<Budget> shortfall_;
  std::string cause_;
};

/// The approach's plan, or a better one of its variations.
Plan improved(Plan plan, const std::vector<Output>& outputs, const Machine& machine,
              Approach approach) {
  for (const auto& vary : variations_of(plan, machine)) {
    auto varied = approach;
    vary(varied);
    auto attempt = Attempt::settled(outputs, machine, varied);
    if (attempt.shortfall()) continue;
    if (auto other = attempt.take(); is_better(other, plan, machine)) {
      plan = std::move(other);
      approach = std::move(varied);
    }
  }
  return plan;
}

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
  const auto roots = roots_of(outputs);
  const auto legal = legalize(simplify(roots), machine);
  for (std::size_t i = 0; i < outputs.size(); ++i) outputs[i].node = legal[i];

  const auto& budget = machine.budget;
  const Approach generous{{budget.host / 2, budget.device / 4},
                          std::min(budget.host, budget.*machine.kernel_memory()) / 4};
  Budget need;
  std::string cause;
  for (const auto& approach : {generous, Approach{}, Approach{.improves_traffic = false}}) {
    auto attempt = Attempt::settled(outputs, machine, approach);
    if (attempt.shortfall()) {
      need = *attempt.shortfall();
      cause = attempt.cause();
      continue;
    }
    Plan plan = improved(attempt.take(), outputs, machine, approach);
    if (machine.staged) plan.compilers = std::min(machine.threads, most_compilers);
    plan.warnings = warnings_of(roots);
    if (machine.ranks > 1) divide(plan, machine.ranks);
    return plan;
  }
  refuse(budget, need, cause);
}

}  // namespace headrace::plan
