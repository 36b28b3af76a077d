#include "plan/tile/tiling.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/overloaded.hpp"
#include "plan/cost/pieces.hpp"
#include "plan/tile/cut_sizes.hpp"
#include "plan/tile/decoding.hpp"
#include "plan/tile/division.hpp"
#include "plan/tile/encoding.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::plan {
namespace {

class Tiler {
 public:
  Tiler(Pass& pass, const std::vector<Store>& stores, const Machine& machine, const Budget& budget)
      : pass_(pass),
        machine_(machine),
        budget_(budget),
        flows_(flows_of(pass, stores)),
        model_(pass, flows_) {
    for (const auto& operand : pass.operands) {
      if (operand.role != Role::state) widest_ = std::max(widest_, operand.item_bytes);
    }
    if (machine.tile_bytes > 0)
      most_elements_ = std::min(most_elements_, machine.tile_bytes / widest_);
    choose_order();
    // The kernel transposes a whole tile far faster than a source can, chunk by chunk.
    for (const auto& flow : flows_) {
      if (!pass.copies() && flow.is_transposed())
        pass.operands[flow.operand - pass.operands.data()].inside_out = flow.inside_out;
    }
  }

  std::optional<Budget> run() {
    const Budget whole = with(Grid::regular(pass_.extent, pass_.extent), 1);
    const auto count = element_count(pass_.extent);
    if (count <= std::min(most_elements_, trivial_bytes / widest_) && budget_.covers(whole))
      return {};

    cut_sizes_ = cut_sizes(pass_.extent, flows_);
    const Budget least = least_budget(whole);
    if (!budget_.covers(least)) return least;
    choose_pieces();
    if (pass_.copies()) batch_pieces();
    lengthen_tasks();
    open_fronts();
    return {};
  }

 private:
  struct Candidate {
    Grid pieces;
    int workers = 1;
    double time = INFINITY;
    bool cramped = false;  ///< Whether more memory would have made it better.
  };

  bool fits() const { return budget_.covers(buffers_of(pass_)); }

  /// Makes each piece a tile and a task, and returns what that takes.
  Budget with(const Grid& pieces, int workers) {
    const auto jobs = static_cast<double>(pieces.count()) * static_cast<double>(jobs_per_piece());
    pass_.pieces = pass_.tiles = pass_.tasks = pieces;
    pass_.workers = static_cast<int>(std::min<double>(workers, jobs));
    pass_.slots = static_cast<int>(std::min<std::int64_t>(workers, pieces.count()));
    if (pass_.copies() && machine_.streams > 0)
      pass_.slots = std::min(pass_.slots, machine_.streams);
    pass_.partials = pass_.slots;
    return buffers_of(pass_);
  }

  std::int64_t jobs_per_piece() const {
    return pass_.copies() ? std::max<std::int64_t>(1, std::ssize(flows_)) : 1;
  }

  Grid smallest() const {
    Grid grid{pass_.extent, {}};
    for (const auto& sizes : cut_sizes_) grid.cuts.push_back(sizes.front());
    return grid;
  }

  Budget least_budget(const Budget& whole) {
    const auto room = std::max(least_room_bytes, largest_coded_chunk(flows_));
    const Budget bare = with(smallest(), 1);
    return {std::clamp(whole.host, bare.host, bare.host + room * (pass_.copies() ? 2 : 1)),
            std::clamp(whole.device, bare.device, bare.device + room)};
  }

  /// The reduction with the most state is finished accumulator by accumulator, so its axes go
  /// outermost.
  void choose_order() {
    std::int64_t most = 0;
    for (const auto& operand : pass_.operands) {
      const auto count =
          element_count(restrict_to(pass_.extent, operand.varying)) * operand.planes();
      if (operand.role == Role::state && count > most) {
        most = count;
        largest_state_ = &operand;
      }
    }
    pass_.order.resize(pass_.extent.size());
    std::iota(pass_.order.begin(), pass_.order.end(), 0);
    if (largest_state_ == nullptr) return;
    std::stable_partition(pass_.order.begin(), pass_.order.end(),
                          [&](auto axis) { return largest_state_->varying[axis]; });
  }

  double time_of(const Grid& pieces, int workers) const {
    auto share = pieces.count();
    if (ranks_ > 1)
      share = std::llround(static_cast<double>(share) * imbalance(pieces.cells(), ranks_) / ranks_);
    const auto rounds = ceil_div(share, workers);
    return model_.nanoseconds(pieces) * static_cast<double>(rounds) /
           static_cast<double>(pieces.count());
  }

  /// Takes the one step up one axis's sizes that gains the most for the memory it adds.
  bool grow(Candidate& current) {
    const auto elements = static_cast<double>(element_count(current.pieces.largest_cell()));
    // A size that the user set is reached whatever it gains.
    double best_gain = machine_.tile_bytes > 0 && !pass_.copies() ? -INFINITY : least_gain;
    std::optional<Candidate> best;
    for (auto axis = cut_sizes_.size(); axis-- > 0;) {
      const auto length =
          static_cast<double>(current.pieces.cuts[axis].longest(pass_.extent[axis]));
      Grid pieces = current.pieces;
      const auto& sizes = cut_sizes_[axis];
      for (auto next = std::ranges::find(sizes, pieces.cuts[axis]) + 1; next != sizes.end();
           ++next) {
        const double growth = static_cast<double>(next->longest(pass_.extent[axis])) / length;
        if (growth > 256 || elements * growth > static_cast<double>(most_elements_)) break;
        pieces.cuts[axis] = *next;
        const double time = time_of(pieces, current.workers);
        const double gain = std::log(current.time / time) / std::max(0.5, std::log2(growth));
        if (gain <= best_gain + 1e-9) continue;
        if (!budget_.covers(with(pieces, current.workers))) {
          current.cramped = true;
          break;
        }
        best_gain = gain;
        best = Candidate{pieces, current.workers, time};
      }
    }
    if (best) current = *best;
    return best.has_value();
  }

  /// Fewer workers are tried only while memory limits the pieces.
  void choose_pieces() {
    Candidate best;
    for (int workers = machine_.threads; workers > 0; workers = workers * 3 / 4) {
      Candidate candidate{smallest(), workers};
      if (!budget_.covers(with(candidate.pieces, workers))) continue;
      candidate.time = time_of(candidate.pieces, workers);
      while (grow(candidate)) {
      }
      if (candidate.time < best.time) best = candidate;
      if (!candidate.cramped) break;
    }
    with(best.pieces, best.workers);
  }

  /// The axis along which pieces can be joined, so that each is contiguous in its tile.
  std::optional<std::size_t> batch_axis() const {
    const auto piece = pass_.pieces.largest_cell();
    const auto cells = pass_.pieces.cells();
    const auto reduced = [&](std::size_t a) {
      return largest_state_ && !largest_state_->varying[a];
    };
    std::optional<std::size_t> along;
    for (std::size_t axis = 0; axis < piece.size(); ++axis) {
      if (cells[axis] > 1 && (!along || reduced(axis) || !reduced(*along))) along = axis;
      if (piece[axis] > 1) break;
    }
    return along;
  }

  /// Makes tiles of up to `wanted` pieces, halving them until `accept` does. If they `may_wrap`,
  /// those that have all of the axis go on along the ones before it.
  template <class Accept>
  bool batch_by(std::int64_t wanted, bool may_wrap, Accept accept) {
    const auto along = batch_axis();
    const auto allowed = most_elements_ / element_count(pass_.pieces.largest_cell());
    if (machine_.tile_bytes > 0 || wanted > allowed) wanted = allowed;
    auto cells = pass_.pieces.cells();
    cells.resize(along ? *along + 1 : 0);
    const auto most = along && !may_wrap ? cells.back() : element_count(cells);
    for (auto batch = std::clamp<std::int64_t>(wanted, 1, most); batch > 0; batch /= 2) {
      pass_.tiles = pass_.pieces;
      const auto counts = leading_box(cells, batch);
      for (std::size_t axis = 0; axis < counts.size(); ++axis)
        pass_.tiles.cuts[axis].period *= counts[axis];
      pass_.tasks = pass_.tiles;
      // Enough tiles are open that every worker finds a piece, twice over.
      const auto busy = std::max<std::int64_t>(
          pace_.least_streams, ceil_div(2L * pass_.workers, batch * jobs_per_piece()));
      pass_.partials = pass_.slots = static_cast<int>(
          std::min(machine_.streams > 0 ? machine_.streams : busy, pass_.tiles.count()));
      if (accept()) return true;
    }
    return false;
  }

  /// False, with nothing left to the device, if that would gain nothing or not fit.
  bool leave_coding_to_device() {
    for (const auto& flow : flows_) {
      auto& operand = pass_.operands[flow.operand - pass_.operands.data()];
      operand.decoding = decoding_for(flow, pass_, machine_);
      operand.encoding = encoding_for(flow, pass_, machine_);
    }
    if (pass_.codes_on_device() && fits()) return true;
    for (auto& operand : pass_.operands) {
      operand.decoding.reset();
      operand.encoding.reset();
    }
    return false;
  }

  void batch_pieces() {
    const int fallback = pass_.slots;
    const auto plain = pace_.tile_bytes / widest_ / element_count(pass_.pieces.largest_cell());
    std::int64_t coded = 0;
    for (const auto& flow : flows_) {
      if (may_decode_on_device(flow, pass_, machine_) || may_encode_on_device(flow, pass_))
        coded = std::max(coded, pieces_to_code_at_once(flow, pass_.pieces));
    }
    if (coded > 0 && batch_by(coded, true, [&] { return leave_coding_to_device(); })) return;
    if (!batch_by(plain, false, [&] { return fits(); })) pass_.partials = pass_.slots = fallback;
  }

  /// The fewest tasks that share out evenly: the same number for each slot, and several if merging
  /// them, which is serial, stays a small part of the pass. A device with its own memory needs just
  /// one each, since all workers feed any of them.
  std::int64_t fewest_tasks() const {
    const double round_ns =
        merge_ns_per_byte * pass_.slots * static_cast<double>(buffer_bytes(pass_, *largest_state_));
    const double affordable = time_of(pass_.pieces, pass_.workers) / 4 / round_ns;
    const auto rounds = pass_.copies() ? 1 : static_cast<int>(std::clamp(affordable, 1.0, 12.0));
    return round_up(std::max<std::int64_t>(rounds * pass_.slots * ranks_,
                                           pass_.tiles.count() / most_task_tiles),
                    pass_.slots * ranks_);
  }

  /// A task should read far more than its state.
  void lengthen_tasks() {
    if (largest_state_ == nullptr) return;
    // Tasks that wait for nothing but the device's own windows gain nothing by running at once.
    const bool fed = !pass_.copies() || !flows_.empty() ||
                     std::ranges::none_of(pass_.operands, &Operand::is_window);
    const auto long_enough = [&] {
      const auto state = buffer_bytes(pass_, *largest_state_);
      return element_count(pass_.tasks.largest_cell()) * widest_ >=
             std::max(pace_.task_bytes, pace_.task_states * state);
    };
    const auto fewest = fed ? fewest_tasks() : 1;
    for (auto axis = pass_.extent.size(); axis-- > 0;) {
      if (largest_state_->varying[axis]) continue;
      auto& cuts = pass_.tasks.cuts[axis];
      const auto cells = cuts.cells(pass_.extent[axis]);
      const auto longest =
          cuts.period * ceil_div(cells, ceil_div(fewest, pass_.tasks.count() / cells));
      while (cuts.period < longest && !(fed && long_enough())) {
        const auto shorter = std::exchange(cuts.period, std::min(2 * cuts.period, longest));
        if (fits()) continue;
        cuts.period = shorter;
        break;
      }
    }
    if (!fed)
      pass_.slots = static_cast<int>(std::min<std::int64_t>(pass_.slots, pass_.tasks.count()));
    // Spare states let a worker go on while an earlier task is still under way.
    const auto spare = pass_.slots + (pass_.copies() ? 0 : pass_.workers);
    pass_.partials =
        static_cast<int>(std::min<std::int64_t>(pass_.slots + spare, pass_.tasks.count()));
    while (pass_.partials > pass_.slots && !fits()) --pass_.partials;
  }

  void open_fronts() {
    if (pass_.extent != pass_.domain) return;
    for (const auto& flow : flows_) {
      if (flow.operand->role != Role::write) continue;
      pass_.fronts =
          std::max(pass_.fronts, std::min<std::int64_t>(flow.layout->files, pass_.workers));
    }
    // Accumulators nest, and one that takes every task does not mind their order.
    for (const auto& operand : pass_.operands) {
      const auto tasks = operand.role == Role::state ? pass_.accumulator_tasks(operand) : 1;
      if (tasks < pass_.tasks.count()) pass_.front_tasks = std::max(pass_.front_tasks, tasks);
    }
  }

  Pass& pass_;
  const Machine& machine_;
  const Pace& pace_ = pass_.device->pace;
  Budget budget_;
  std::vector<Flow> flows_;
  CostModel model_;
  std::vector<CutSizes> cut_sizes_;
  const Operand* largest_state_ = nullptr;
  /// Those that share its tasks. In a sweep they share the blocks instead.
  int ranks_ = std::ranges::none_of(pass_.operands, &Operand::is_window) ? machine_.ranks : 1;
  std::int64_t widest_ = 1;
  std::int64_t most_elements_ = most_tile_elements;
};

}  // namespace

Shape shared_tile(const Pass& pass, const Shape& extent, int workers) {
  return pass.kernel() != nullptr ? pass.kernel()->tile_for(extent, workers)
                                  : Shape(extent.size(), 1);
}

std::optional<Budget> tile(Pass& pass, const std::vector<Store>& stores, const Machine& machine,
                           const Budget& budget) {
  machine.check_stop();
  if (pass.kernel() == nullptr) return Tiler(pass, stores, machine, budget).run();
  // The other kernels stream nothing, so tiles only share out the work.
  pass.pieces = pass.tiles = pass.tasks = Grid::regular(
      pass.extent, pass.copies() ? pass.extent : shared_tile(pass, pass.extent, machine.threads));
  pass.order.resize(pass.domain.size());
  std::iota(pass.order.begin(), pass.order.end(), 0);
  pass.workers = pass.slots =
      static_cast<int>(std::min<std::int64_t>(machine.threads, pass.tiles.count()));
  while (!budget.covers(buffers_of(pass))) {
    if (pass.workers == 1) return buffers_of(pass);
    pass.slots = --pass.workers;
  }
  return std::nullopt;
}

}  // namespace headrace::plan
