#include "plan/search/search.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "plan/build.hpp"
#include "plan/cost/estimate.hpp"
#include "plan/lower/fuse.hpp"
#include "plan/lower/placing.hpp"
#include "plan/rewrite/rewrites.hpp"
#include "plan/search/loops.hpp"
#include "plan/search/traffic.hpp"
#include "plan/search/variations.hpp"
#include "plan/sweep/blocking.hpp"
#include "plan/tile/division.hpp"
#include "plan/tile/memory.hpp"
#include "plan/tile/tiling.hpp"

namespace headrace::plan {
namespace {

/// Words for a kernel that alone takes much of this room, if the pass has one.
std::string obstacle_in(const Pass& pass, const Budget& room) {
  for (const auto& stage : pass.stages) {
    const auto words =
        stage.kernel() != nullptr ? stage.kernel()->obstacle(room.*pass.device->memory()) : "";
    if (!words.empty()) return "; " + words;
  }
  return {};
}

/// One try at a plan, which is void if it adds to the choices. Each of its passes may add one.
class Attempt {
 public:
  Attempt(const std::vector<Output>& outputs, const Machine& machine, Approach approach)
      : machine_(machine),
        roots_(roots_of(outputs)),
        approach_(std::move(approach)),
        lowered_(lower(outputs, approach_.resident_bytes, approach_.choices)) {
    const auto groups = group_targets(lowered_);
    revised_ = keep_unwindowable(lowered_, groups, machine, approach_.choices);
    if (revised_) return;
    plan_.intermediates = place_stores(lowered_, groups, machine, approach_.stores);
    room_ = machine.budget - plan_.intermediates;
    for (const auto& group : groups) add_passes(group, device_of(lowered_, group, machine));
  }

  /// The first that is not void.
  static Attempt settled(const std::vector<Output>& outputs, const Machine& machine,
                         Approach approach) {
    for (;;) {
      machine.check_stop();
      Attempt attempt(outputs, machine, std::move(approach));
      if (!attempt.revised_) return attempt;
      approach = std::move(attempt.approach_);
    }
  }

  /// The budget that the passes which did not fit need.
  const std::optional<Budget>& shortfall() const { return shortfall_; }
  const std::string& cause() const { return cause_; }

  /// It has the choices that passes and stores leave to be seen.
  Plan take() {
    plan_.device = machine_.devices.back();
    plan_.stores = std::move(lowered_.stores);
    note_lifetimes(plan_);
    auto& choices = plan_.choices;
    choices.resident_bytes = approach_.resident_bytes;
    for (const auto& store : plan_.stores) choices.places.push_back(store.place);
    for (std::size_t i = 0; i < plan_.passes.size(); ++i)
      choices.passes.push_back(choices_of(plan_.passes[i], groups_[i], machine_));
    const auto& storage = approach_.choices;
    const auto nodes =
        storage.kept.empty() && storage.shared.empty() ? Roots() : in_dependency_order(roots_);
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (const auto kept = storage.kept.find(nodes[i].get()); kept != storage.kept.end())
        choices.stored[i] = kept->second;
      if (storage.shared.contains(nodes[i].get())) choices.shared.insert(i);
    }
    return std::move(plan_);
  }

 private:
  /// As `tile`.
  std::optional<Budget> cut_up(Pass& pass) const {
    const auto& stores = lowered_.stores;
    const auto key = PassCache::key_of(pass, stores, room_);
    if (const auto* known = approach_.cache->find(key)) {
      cut_as_chosen(pass, *known, stores, machine_);
      return std::nullopt;
    }
    const auto need = (pass.stages.empty() ? tile : tile_in_blocks)(pass, stores, machine_, room_);
    if (!need && !key.empty()) approach_.cache->add(key, choices_of(pass, {}, machine_));
    return need;
  }

  /// The parts of a group stay on its device, for which the stores have been placed.
  void add_passes(const Group& group, const DevicePtr& device) {
    machine_.check_stop();
    Pass pass = fuse(lowered_, group, device, approach_.resident_bytes);
    const auto need = cut_up(pass);
    if (!need) {
      revised_ |= approach_.improves_traffic &&
                  improve_traffic(pass, lowered_, machine_, room_.host, approach_.choices);
      plan_.buffers = larger(plan_.buffers, buffers_of(pass));
      plan_.passes.push_back(std::move(pass));
      groups_.push_back(group);
    } else if (group.size() == 1) {
      revised_ |= split_sweep(pass, lowered_.stores, approach_.choices);
      if (!shortfall_ || !shortfall_->covers(*need)) cause_ = obstacle_in(pass, room_);
      shortfall_ = larger(shortfall_.value_or(Budget{}), *need);
    } else {
      const auto middle = group.begin() + std::ssize(group) / 2;
      add_passes({group.begin(), middle}, device);
      add_passes({middle, group.end()}, device);
    }
  }

  const Machine& machine_;
  Roots roots_;
  std::vector<Group> groups_;  ///< Of each pass.
  Approach approach_;
  bool revised_ = false;
  Lowered lowered_;
  Plan plan_;
  Budget room_;
  std::optional<Budget> shortfall_;
  std::string cause_;
};

/// Takes the approach's plan instead, if that is better.
bool improve(Plan& plan, const std::vector<Output>& outputs, const Machine& machine,
             const Approach& approach, double margin = variation_margin) {
  auto attempt = Attempt::settled(outputs, machine, approach);
  if (attempt.shortfall()) return false;
  auto other = attempt.take();
  if (!is_better(other, plan, machine, margin)) return false;
  plan = std::move(other);
  return true;
}

/// Whether its large intermediates do, so that fewer passes would spare nothing.
bool stays_on_device(const Plan& plan) {
  const auto large = [&](auto is_there) {
    return std::ranges::any_of(plan.stores, [&](const Store& store) {
      return store.is_intermediate() && store.bytes() >= least_varied_bytes &&
             is_there(store.place);
    });
  };
  return large([](Place place) { return place == Place::device; }) &&
         !large([](Place place) { return place != Place::device; });
}

/// Whether the host computes a product in several blocks. That gains more from memory than keeping
/// the small intermediates does.
bool has_large_product(const std::vector<Output>& outputs, const Machine& machine) {
  const auto is_large_product = [&](const graph::NodePtr& node) {
    const auto* kernel = kernel_of(*node);
    return kernel != nullptr && kernel->depth > 0 &&
           byte_count(node->shape, node->dtype) > machine.budget.host / 2;
  };
  return !machine.preferred().has_own_memory &&
         std::ranges::any_of(in_dependency_order(roots_of(outputs)), is_large_product);
}

bool has_scratch(const Plan& plan) {
  return std::ranges::count(plan.stores, Place::scratch, &Store::place) > 0;
}

}  // namespace

std::optional<Shortfall> search(const std::vector<Output>& outputs, const Machine& machine,
                                const std::set<std::string>& skipped, Choices& choices) {
  const auto& budget = machine.budget;
  const Approach generous{
      {budget.host / (has_large_product(outputs, machine) ? 8 : 2), budget.device / 4},
      std::min(budget.host, budget.*machine.preferred().memory()) / 4};
  Shortfall shortfall;
  for (auto approach : {generous, Approach{}, Approach{.improves_traffic = false}}) {
    if (!approach.improves_traffic && skipped.contains("last resort")) break;
    if (skipped.contains("traffic")) approach.improves_traffic = false;
    approach.cache = std::make_shared<PassCache>();
    const auto uncut = approach;
    const bool is_loop = approach.improves_traffic && cut_rounds(outputs, 1, approach.choices);
    cut_long_chains(outputs, approach.choices);
    auto attempt = Attempt::settled(outputs, machine, approach);
    if (attempt.shortfall()) {
      shortfall = {*attempt.shortfall(), attempt.cause()};
      continue;
    }
    auto plan = attempt.take();
    const double margin = machine.preferred().has_own_memory ? gpu_rounds_margin : variation_margin;
    const double least_work = least_seconds(plan, {}, 1);
    for (int rounds = 2; is_loop && rounds <= most_rounds_in_pass && !skipped.contains("rounds") &&
                         !stays_on_device(plan);
         rounds *= 2) {
      auto longer = uncut;
      if (!cut_rounds(outputs, rounds, longer.choices)) break;
      cut_long_chains(outputs, longer.choices);
      const double before = estimated_seconds(plan, {}, machine.threads);
      if (!improve(plan, outputs, machine, longer, margin)) break;
      approach = std::move(longer);
      if (least_seconds(plan, {}, 1) > most_repeated_halo * least_work) break;
      // Each doubling saves at most half as much traffic as the last.
      if (estimated_seconds(plan, {}, machine.threads) > (2 * margin - 1) * before &&
          !has_scratch(plan))
        break;
    }
    for (const auto& vary :
         skipped.contains("variations") ? std::vector<Variation>() : variations_of(plan, machine)) {
      auto varied = approach;
      vary(varied);
      if (improve(plan, outputs, machine, varied)) approach = std::move(varied);
    }
    plan.choices.rewrites = std::move(choices.rewrites);
    plan.choices.limits = std::move(choices.limits);
    choices = std::move(plan.choices);
    return std::nullopt;
  }
  return shortfall;
}

}  // namespace headrace::plan
