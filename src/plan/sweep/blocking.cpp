#include "plan/sweep/blocking.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "plan/cost/estimate.hpp"
#include "plan/cost/pieces.hpp"
#include "plan/cost/sweeps.hpp"
#include "plan/tile/division.hpp"
#include "plan/tile/memory.hpp"
#include "plan/tile/tiling.hpp"

namespace headrace::plan {
namespace {

/// Of a budget, that windows are tried in.
constexpr double least_share = 0.04;

/// The domain, and after that a kernel's depth.
Shape space_of(const Pass& pass) {
  auto space = pass.domain;
  if (pass.depth() > 0) space.push_back(pass.depth());
  return space;
}

void set_sweep(Pass& pass, Sweep sweep, const std::vector<Store>& stores, const Machine& machine) {
  pass.sweep = std::move(sweep);
  std::vector<std::vector<Flow>> flows;
  const SweepCost cost(pass, flows, machine);
  // The stages of one window share a channel, since a later one may overwrite an earlier one.
  std::map<std::size_t, std::size_t> loads;
  for (auto& stage : pass.stages) {
    if (pass.sweep.runs_ahead(stage))
      loads.try_emplace(stage.filling().stores[0], 1 + loads.size() % 2);
    stage.channel = pass.sweep.runs_ahead(stage) ? loads[stage.filling().stores[0]] : 0;
  }
  pass.channel = pass.sweep.lags ? 3 : 0;
  for (std::size_t number = 0; number <= pass.stages.size(); ++number) {
    const bool is_stage = number < pass.stages.size();
    auto& part = is_stage ? pass.stages[number] : pass;
    part.extent = is_stage ? intersection(Box::whole(pass.sweep.filled_by(part).capacity),
                                          Box::whole(part.domain))
                                 .extent
                           : pass.sweep.own_blocks().largest_cell();
    address_windows(part, pass.sweep);
    flows.push_back(flows_of(part, stores));
    const auto work = cost.workload_of(pass.sweep, number);
    part.rounds = work.elements / static_cast<double>(element_count(part.extent));
    part.redecoding = work.redecoding;
  }
}

class Blocker {
 public:
  Blocker(Pass& pass, const std::vector<Store>& stores, const Machine& machine)
      : pass_(pass), stores_(stores), machine_(machine), space_(space_of(pass)) {
    units_.assign(space_.size(), 1);
    for (const auto* part : pass.parts()) flows_.push_back(flows_of(*part, stores));
    for (const auto& flow : flows_.back()) {
      if (flow.operand->role != Role::write || flow.layout->chunks.empty()) continue;
      for (std::size_t axis = 0; axis < pass.domain.size(); ++axis)
        units_[axis] = std::lcm(units_[axis], flow.chunks[axis].period);
    }
  }

  std::optional<Budget> run(const Budget& budget) {
    if (!choose(budget)) return std::nullopt;
    if (std::exchange(overlaps_, false) && !choose(budget)) return std::nullopt;
    whole_chunks_ = false;
    return choose(budget);
  }

 private:
  bool is_deep() const { return space_.size() > pass_.domain.size(); }

  bool decodes() const {
    return std::ranges::any_of(flows_,
                               [](const auto& flows) { return largest_coded_chunk(flows) > 0; });
  }

  std::optional<Budget> choose(const Budget& budget) {
    candidates_.clear();
    list_candidates(budget);
    std::ranges::stable_sort(candidates_, {}, &Candidate::time);
    // The rest is for pieces, which are what lets all workers read. A product's traffic falls with
    // every byte that it gets, and a GPU needs little else unless it may have chunks to decode.
    const double most_host = is_deep() ? 0.8 : 0.6;
    const double most_device = is_deep() || !decodes() ? 0.8 : 0.6;
    std::optional<Candidate> crowded;  // The best that fits, but leaves workers without room.
    // The steps are short, since a window that cannot be cut may leave the others almost nothing of
    // the next share.
    for (const double share : {0.8, 0.6, 0.5, 0.4, 0.3, 0.15, 0.08, least_share}) {
      if (share > (pass_.copies() ? most_device : most_host)) continue;
      const auto fits = [&](const Candidate& each) {
        return each.fits(budget, std::min(share, most_host), share);
      };
      const auto best = std::ranges::find_if(candidates_, fits);
      if (best == candidates_.end()) continue;
      const bool refines = is_deep() && machine_.tile_bytes == 0 && best->sweep.blocks.count() > 1;
      auto next = refines ? refined(*best, fits) : *best;
      if (crowded && crowded->time <= next.time) break;
      if (adopt(next.sweep, budget)) continue;
      if (idle_ns() == 0) return std::nullopt;
      next.time += idle_ns();
      if (!crowded || next.time < crowded->time) crowded = std::move(next);
    }
    if (crowded) return adopt(crowded->sweep, budget);
    const auto least = std::ranges::min_element(candidates_, {}, &Candidate::bytes);
    return adopt(least->sweep, budget);
  }

  /// What the adopted sweep loses by the workers that its kernels have no workspace for.
  double idle_ns() const {
    double seconds = 0;
    for (const auto& stage : pass_.stages) {
      if (stage.kernel() == nullptr) continue;
      const auto idle =
          std::min<std::int64_t>(machine_.threads, stage.tiles.count()) - stage.workers;
      seconds += arithmetic_seconds(stage) * static_cast<double>(idle) / stage.workers;
    }
    return 1e9 * seconds;
  }

  struct Candidate {
    Sweep sweep;
    Budget memory{};
    double time = 0;

    std::int64_t bytes() const { return memory.host + memory.device; }
    bool fits(const Budget& budget, double host_share, double device_share) const {
      return static_cast<double>(memory.host) <= host_share * static_cast<double>(budget.host) &&
             static_cast<double>(memory.device) <=
                 device_share * static_cast<double>(budget.device);
    }
  };

  void list_candidates(const Budget& budget) {
    const auto rank = space_.size();
    candidates_.push_back(candidate(space_, rank - 1, false));
    if (candidates_[0].bytes() <= trivial_window_bytes && machine_.tile_bytes == 0) return;
    for (std::size_t axis = is_deep() ? rank - 1 : 0; axis < rank; ++axis) {
      if (space_[axis] == 1) continue;
      descend(axis, false, budget);
      if (carries_ && !is_deep()) descend(axis, true, budget);
    }
    // The size that the user set holds for the windows too, as far as it can.
    const auto too_large = [&](const Candidate& each) {
      return each.sweep.bytes() > 16 * machine_.tile_bytes;
    };
    if (!std::ranges::all_of(candidates_, too_large)) std::erase_if(candidates_, too_large);
  }

  /// With less, a sweep would crawl from turn to turn, or decode each chunk for hundreds of them.
  std::int64_t least_window_bytes() const {
    if (machine_.tile_bytes > 0) return 0;
    auto bytes = trivial_window_bytes;
    for (const auto& flows : flows_) bytes = std::max(bytes, largest_coded_chunk(flows));
    return bytes / 2;
  }

  /// Halves the blocks again and again, along whichever axis saves memory at the least cost.
  void descend(std::size_t sweep_axis, bool backwards, const Budget& budget) {
    Candidate current = candidate(space_, sweep_axis, backwards);
    const auto least_bytes = least_window_bytes();
    double least_time = INFINITY;
    while (current.bytes() > least_bytes) {
      std::optional<Candidate> best;
      double least_loss = INFINITY;
      for (std::size_t axis = 0; axis < space_.size(); ++axis) {
        // A halo can hide what the first halvings save.
        auto block = current.sweep.blocks.largest_cell();
        for (auto half = halved(current.sweep, axis, block[axis]); half < block[axis];
             half = halved(current.sweep, axis, half)) {
          block[axis] = half;
          auto next = candidate(block, sweep_axis, backwards);
          const double saved =
              std::log(static_cast<double>(current.bytes()) / static_cast<double>(next.bytes()));
          if (saved < 0.02) continue;
          if (const double loss = std::log(next.time / current.time) / saved; loss < least_loss) {
            least_loss = loss;
            best = std::move(next);
          }
          break;
        }
      }
      if (!best) return;
      candidates_.push_back(current = std::move(*best));
      // Smaller blocks would only be slower still.
      if (!current.fits(budget, least_share, least_share) || machine_.tile_bytes > 0) continue;
      least_time = std::min(least_time, current.time);
      if (current.time > 1.3 * least_time) return;
    }
  }

  /// Halving leaves a product's blocks lopsided, and much of the memory unused. This trades the
  /// number of cuts along one axis against those along another, for as long as that gains.
  template <class Fits>
  Candidate refined(Candidate best, Fits fits) {
    const auto recut = [&](Shape block, std::size_t axis, double factor) {
      const auto cells = static_cast<double>(ceil_div(space_[axis], block[axis])) * factor;
      const auto count = std::llround(factor < 1 ? std::floor(cells) : std::ceil(cells));
      block[axis] = std::min(space_[axis],
                             round_up(ceil_div(space_[axis], std::max(count, 1LL)), units_[axis]));
      return block;
    };
    std::set<Shape> tried;
    for (Shape block; block != best.sweep.blocks.largest_cell();) {
      block = best.sweep.blocks.largest_cell();
      const double to_beat = 0.995 * best.time;
      for (std::size_t pair = 0; pair < block.size() * block.size(); ++pair) {
        const auto [longer, shorter] = std::pair(pair / block.size(), pair % block.size());
        for (const auto& [fewer, more] :
             {std::pair(0.5, 2.0), {0.5, 4.0}, {0.8, 1.2}, {0.8, 2.0}}) {
          const auto grown = recut(block, longer, fewer);
          const auto next = shorter == longer ? grown : recut(grown, shorter, more);
          if (!tried.insert(next).second) continue;
          auto other = candidate(next, block.size() - 1, false);
          if (fits(other) && other.time < std::min(to_beat, best.time)) best = std::move(other);
        }
      }
    }
    return best;
  }

  /// About half, in whole chunks that are written, and if it can, in whole runs and chunks read.
  std::int64_t halved(const Sweep& sweep, std::size_t axis, std::int64_t length) const {
    auto unit = units_[axis];
    const auto follow = [&](std::int64_t cell) {
      if (cell < length && std::lcm(unit, cell) < length) unit = std::lcm(unit, cell);
    };
    for (const auto& window : sweep.windows) {
      // The last axes are taken to match.
      const auto behind = pass_.domain.size() - axis;
      if (behind > 0 && behind <= window.cell.size())
        follow(window.cell[window.cell.size() - behind]);
    }
    for (std::size_t part = 0; part < flows_.size(); ++part) {
      const auto* stage = part < pass_.stages.size() ? &pass_.stages[part] : nullptr;
      const auto ranges = stage != nullptr ? stage_ranges(*stage, sweep.filled_by(*stage))
                                           : graph::identity_ranges(pass_.domain.size());
      for (const auto& flow : flows_[part]) {
        for (std::size_t own = 0; own < ranges.size(); ++own) {
          const auto& range = ranges[own];
          // With a halo, the chunks are cut anyway, and only decoding makes that dear.
          if (range.from == axis && range.pace == 1 && (flow.decodes() || range.spread() == 0))
            follow(flow.chunks[own].period);
        }
      }
    }
    return std::min(length, round_up(ceil_div(length, 2), unit));
  }

  Candidate candidate(const Shape& block, std::size_t sweep_axis, bool backwards) {
    machine_.check_stop();
    Candidate result{{.blocks = Grid::regular(space_, block),
                      .deep = is_deep(),
                      .backwards = backwards,
                      .whole_chunks = whole_chunks_,
                      .overlaps = overlaps_}};
    auto& sweep = result.sweep;
    sweep.order.resize(block.size());
    std::iota(sweep.order.begin(), sweep.order.end(), 0);
    const auto state = std::ranges::find(pass_.operands, Role::state, &Operand::role);
    std::ranges::stable_sort(sweep.order, {}, [&](std::size_t axis) {
      return axis == sweep_axis ? 2 : state != pass_.operands.end() && !state->varying[axis];
    });
    fit_windows(sweep, pass_, stores_);
    result.memory.*pass_.device->memory() = sweep.bytes();
    pass_.extent = sweep.own_blocks().largest_cell();
    pass_.tasks = Grid::regular(pass_.extent, Shape(pass_.extent.size(), 1));
    pass_.order = own_order(sweep);
    pass_.sweep = {sweep.blocks, sweep.deep, sweep.order};
    for (const auto& operand : pass_.operands)
      result.memory.host += accumulator_bytes(pass_, operand);
    result.time = cost_.nanoseconds(sweep) * imbalance_of(sweep) +
                  fresh_memory_ns_per_byte * static_cast<double>(result.bytes());
    return result;
  }

  double imbalance_of(const Sweep& sweep) const {
    if (machine_.ranks == 1) return 1;
    return imbalance(divisible_cells(sweep.own_blocks(), sweep, carries_), machine_.ranks);
  }

  std::vector<std::size_t> own_order(const Sweep& sweep) const {
    return {sweep.order.begin(), sweep.order.begin() + std::ssize(pass_.domain)};
  }

  std::optional<Budget> adopt(const Sweep& sweep, const Budget& budget) {
    pass_ = bare_;
    set_sweep(pass_, sweep, stores_, machine_);
    Budget lasting;
    lasting.*pass_.device->memory() = sweep.bytes();
    for (std::size_t part = 0; part <= pass_.stages.size(); ++part) {
      const bool is_stage = part < pass_.stages.size();
      auto& pass = is_stage ? pass_.stages[part] : pass_;
      flows_[part] = flows_of(pass, stores_);
      pass.pieces = pass.tiles = pass.tasks =
          Grid::regular(pass.extent, Shape(pass.extent.size(), 1));
      pass.order = is_stage ? std::vector<std::size_t>() : own_order(sweep);
      lasting = lasting + own_buffers_of(pass).lasting;
    }
    // The pass's own tasks have more state than that of one element, and need room for it.
    const bool reduces = std::ranges::count(pass_.operands, Role::state, &Operand::role) > 0;
    auto room = budget - lasting;
    if (reduces) room.host -= room.host / 4;
    std::set<std::size_t> channels;
    for (const auto* part : pass_.parts()) {
      if (part->needs_workers() || part->workspace_bytes > 0) channels.insert(part->channel);
    }
    const auto sharers = std::max<std::int64_t>(1, std::ssize(channels));
    room = {room.host / sharers, room.device / sharers};
    std::optional<Budget> shortfall;
    for (auto& stage : pass_.stages) {
      const auto own = own_buffers_of(stage).lasting;
      if (const auto need = tile(stage, stores_, machine_, room + own)) {
        auto more = *need - own;
        if (reduces) more.host += more.host / 3 + 1;
        shortfall = larger(shortfall.value_or(Budget{}), more + lasting);
      }
    }
    const auto need = tile(pass_, stores_, machine_, budget);
    return shortfall ? larger(*shortfall, need.value_or(Budget{})) : need;
  }

  Pass& pass_;
  const Pass bare_ = pass_;
  const std::vector<Store>& stores_;
  const Machine& machine_;
  Shape space_;
  Shape units_;                           ///< Blocks are multiples of these.
  std::vector<std::vector<Flow>> flows_;  ///< Of each part.
  SweepCost cost_{pass_, flows_, machine_};
  std::vector<Candidate> candidates_;
  bool whole_chunks_ = true;
  bool carries_ = pass_.carries();
  /// Nothing is loaded beside a kernel that holds up the thread which queues it.
  bool overlaps_ =
      pass_.copies() && (pass_.depth() > 0 || !pass_.has_kernel(&graph::Kernel::blocks_queue));
};

}  // namespace

std::optional<Budget> tile_in_blocks(Pass& pass, const std::vector<Store>& stores,
                                     const Machine& machine, const Budget& budget) {
  return Blocker(pass, stores, machine).run(budget);
}

void sweep_as_chosen(Pass& pass, const SweepChoices& chosen, const std::vector<Store>& stores,
                     const Machine& machine) {
  Sweep sweep{{space_of(pass), chosen.blocks},
              pass.depth() > 0,
              chosen.order,
              chosen.backwards,
              chosen.whole_chunks,
              chosen.overlaps,
              chosen.folds};
  fit_windows(sweep, pass, stores);
  set_sweep(pass, std::move(sweep), stores, machine);
}

}  // namespace headrace::plan
