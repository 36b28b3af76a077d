#include "backends/cpu/kernels/fused.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include <cstring>
#include "backends/cpu/compiler.hpp"
#include "backends/cpu/kernels/deferral.hpp"
#include "backends/cpu/kernels/stretches.hpp"
#include "backends/cpu/loops/window_loops_table.hpp"
#include "core/errors.hpp"
#include "core/geometry/copy.hpp"

namespace headrace::cpu {
namespace {

using Code = plan::Instruction::Code;

constexpr std::int64_t l1_bytes = 32 * KiB;
/// Starting each step for a shorter one takes longer than gathering its elements from afar.
constexpr std::int64_t least_strip = 64;
/// A shorter row is reduced one element at a time.
constexpr std::int64_t least_folded_row = 16;

graph::Launch with_swapped_axes(graph::Launch launch, std::size_t a, std::size_t b) {
  std::swap(launch.extent[a], launch.extent[b]);
  for (auto& each : launch.arguments) std::swap(each.strides[a], each.strides[b]);
  return launch;
}

/// Rows of the last two axes of a tile, at one position of the others.
struct Strip {
  const graph::Launch& launch;
  Shape position;  ///< Of its first element in the tile.
  std::int64_t rows = 1;
  std::int64_t columns = 1;

  std::int64_t count() const { return rows * columns; }

  Walk walk(std::size_t operand) const {
    const auto& argument = launch.arguments[operand];
    const auto& strides = argument.strides;
    return {argument.first + dot(position, strides), strides.size() > 1 ? strides.end()[-2] : 0,
            strides.back()};
  }

  std::byte* address(std::size_t operand, const Walk& walk, std::int64_t item_bytes) const {
    return launch.arguments[operand].data + walk.first * item_bytes;
  }

  bool is_adjacent(const Walk& walk) const {
    return (columns == 1 || walk.across == 1) && (rows == 1 || walk.down == columns);
  }
};

struct Folding {
  plan::Fold fold;
  FoldLoop loop;
  ops::Reducer reducer;
};

struct Step {
  plan::Instruction instruction;
  std::int64_t item_bytes = 0;
  MapLoop loop = nullptr;
  UserLoop user_loop = nullptr;
  WatchedLoop watched_loop = nullptr;
  std::int64_t home = 0;  ///< Where its register starts, in bytes for each element of a strip.
  std::vector<std::size_t> writes{};
  std::vector<Folding> folds{};
  std::optional<std::size_t> stretch{};  ///< The one that starts here.
};

class Interpreter final : public Executable {
 public:
  Interpreter(const Deferral& deferral, const Target& target)
      : target_(target),
        first_deferred_(deferral.first_deferred),
        stretches_(stretches_of(deferral, target)) {
    const auto& kernel = deferral.kernel;
    for (const auto& instruction : kernel.tape) {
      Step step{instruction, width(instruction.dtype)};
      if (instruction.code == Code::reinterpret) {
        const auto bits = make_dtype(Kind::unsigned_integer, item_bytes(instruction.dtype)).value();
        step.loop = target.cast(bits, bits);
      } else if (instruction.code == Code::cast ||
                 (instruction.code == Code::apply && instruction.function->user == nullptr &&
                  instruction.compiled() == nullptr)) {
        const DType argument = kernel.tape[instruction.arguments.back()].dtype;
        step.loop = instruction.code == Code::cast
                        ? target.cast(argument, instruction.dtype)
                        : target.function(instruction.function - ops::functions().data(), argument);
      }
      if (deferral.watched[steps_.size()])
        step.watched_loop =
            target.watched(arithmetic_of(instruction.function->name).value(), instruction.dtype);
      steps_.push_back(std::move(step));
    }
    for (const auto& write : kernel.writes) steps_[write.value].writes.push_back(write.operand);
    for (const auto& fold : kernel.folds) {
      const DType element = kernel.tape[fold.value].dtype;
      steps_[std::max(fold.value, fold.label.value_or(0))].folds.push_back(
          {fold, target.fold(fold.reduction - ops::reductions().data(), element),
           fold.reduction->reducer(element)});
      if (fold.label) register_bytes_ = sizeof(std::int64_t);  // The first register is for places.
      resets_.emplace_back(fold.operand, fold.reduction->reducer(element));
    }
    for (const auto& stretch : stretches_) {
      steps_[stretch.first].stretch = sources_.size();
      sources_.push_back(source_of(stretch, kernel.tape));
    }
    const auto fitting =
        static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(l1_bytes / assign_registers()));
    strip_ = std::min(std::clamp<std::int64_t>(fitting, 512, 4096),
                      round_up(element_count(kernel.domain), 64));
  }

  void link(const std::filesystem::path& cache) override {
    for (auto& step : steps_) {
      if (const auto* code = step.instruction.compiled(); code != nullptr && !code->cpu)
        fail<ProgramError>("{} has no code for the CPU", step.instruction.function->name);
      if (const auto* function = step.instruction.function;
          function != nullptr && function->user != nullptr)
        step.user_loop = compile(*function->user, target_, cache);
    }
    for (const auto& source : sources_) compiled_.push_back(try_to_compile(source, target_, cache));
  }

  std::int64_t workspace_bytes() const override { return register_bytes_ * strip_; }

  std::string describe(const Shape& /*tile*/) const override {
    const auto count = std::ssize(compiled_) - std::ranges::count(compiled_, nullptr);
    return fmt::format(
        "{} loops over strips of {} elements{}", target_.name, strip_,
        count > 0 ? fmt::format(", {} of them compiled for this program", count) : "");
  }

  void run(const graph::Launch& launch) const override {
    const auto rank = launch.extent.size();
    // The strips of a stack of small matrices run along the stack.
    const auto longest = std::ranges::max_element(launch.extent);
    if (rank > 2 &&
        launch.extent[rank - 2] * launch.extent[rank - 1] < std::min(*longest, least_strip))
      return run(with_swapped_axes(launch, longest - launch.extent.begin(), rank - 1),
                 strip_ / std::max(launch.extent[rank - 2], std::int64_t{4}));
    // So do those of a reduction of short rows.
    if (rank > 1 && !resets_.empty() && launch.extent.back() < least_folded_row &&
        launch.extent[rank - 2] >= least_strip)
      return run(with_swapped_axes(launch, rank - 2, rank - 1), strip_ / launch.extent.back());
    // An operand whose neighbours lie along another axis than the last is transposed in strips that
    // have that axis as their rows.
    for (const auto& argument : launch.arguments) {
      const auto axis = std::ranges::find(argument.strides, 1) - argument.strides.begin();
      if (argument.data == nullptr || axis + 1 >= std::ssize(launch.extent) ||
          argument.strides.back() <= 1)
        continue;
      return run(with_swapped_axes(launch, axis, rank - 2),
                 strip_ / std::min<std::int64_t>(launch.extent[axis], 32));
    }
    run(launch, strip_);
  }

 private:
  void run(const graph::Launch& launch, std::int64_t most_columns) const {
    for (const auto& [operand, reducer] : resets_) {
      reducer.init(launch.arguments[operand].data, launch.arguments[operand].fresh_states);
    }
    const auto& extent = launch.extent;
    const auto last = extent.size() - 1;
    const auto all_rows = last > 0 ? extent[last - 1] : 1;
    const auto columns = std::min(most_columns, extent[last]);
    const auto rows = std::min(strip_ / columns, all_rows);

    std::vector<const std::byte*> values(steps_.size());
    Strip strip{launch, Shape(extent.size()), rows, columns};
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      if (steps_[i].instruction.uniform)
        values[i] = compute(steps_[i], strip, values, home(steps_[i], launch));
    }
    // Columns go outermost, so that states and broadcast operands stay in cache down the rows.
    for (std::int64_t column = 0; column < extent[last]; column += columns) {
      strip.position[last] = column;
      strip.columns = std::min(columns, extent[last] - column);
      do {
        strip.rows = last > 0 ? std::min(rows, all_rows - strip.position[last - 1]) : 1;
        run_strip(strip, values);
      } while (next_rows(strip));
    }
  }

  /// A register is reused once its value has no more readers. Uniform values keep theirs.
  /// Returns the bytes for each element of those that every strip uses.
  std::int64_t assign_registers() {
    std::vector<std::size_t> last_use(steps_.size());
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      last_use[i] = i;
      for (const auto argument : steps_[i].instruction.arguments) last_use[argument] = i;
      for (const auto& each : steps_[i].folds)
        last_use[each.fold.value] = last_use[each.fold.label.value_or(i)] = i;
    }
    // A compiled stretch loads, reads and writes all at once.
    std::vector<std::size_t> first_use(steps_.size());
    std::iota(first_use.begin(), first_use.end(), 0);
    for (const auto& stretch : stretches_) {
      for (std::size_t i = 0; i < stretch.end; ++i) {
        const bool is_inner = std::ranges::binary_search(stretch.members, i) &&
                              !std::ranges::binary_search(stretch.outputs, i);
        if (is_inner || last_use[i] < stretch.first) continue;
        first_use[i] = std::min(first_use[i], stretch.first);
        last_use[i] = std::max(last_use[i], stretch.end - 1);
      }
    }
    std::vector<std::size_t> owners;
    std::int64_t in_use = 1;
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      auto& step = steps_[i];
      const auto free = std::ranges::find_if(owners, [&](std::size_t owner) {
        return last_use[owner] < first_use[i] && steps_[owner].item_bytes == step.item_bytes;
      });
      if (!step.instruction.uniform && free != owners.end()) {
        step.home = steps_[std::exchange(*free, i)].home;
        continue;
      }
      step.home = std::exchange(register_bytes_, register_bytes_ + step.item_bytes);
      if (!step.instruction.uniform) owners.push_back(i);
      if (i < first_deferred_) in_use = register_bytes_;
    }
    return in_use;
  }

  std::byte* home(const Step& step, const graph::Launch& launch) const {
    return launch.workspace + step.home * strip_;
  }

  static bool next_rows(Strip& strip) {
    auto step = strip.rows;
    for (auto axis = strip.position.size() - 1; axis-- > 0; step = 1) {
      if ((strip.position[axis] += step) < strip.launch.extent[axis]) return true;
      strip.position[axis] = 0;
    }
    return false;
  }

  /// Returns where the value is: in `out`, or for adjacent elements of an operand, where they were.
  const std::byte* compute(const Step& step, const Strip& strip,
                           const std::vector<const std::byte*>& values, std::byte* out) const {
    const auto& instruction = step.instruction;
    const auto gather = [&](const std::byte* from, const Walk& walk) {
      const std::array<Stride, 2> loops{
          {{strip.rows, walk.down, strip.columns}, {strip.columns, walk.across, 1}}};
      copy_strided(from, out, loops, step.item_bytes);
    };
    if (instruction.code == Code::constant) {
      gather(instruction.constant.data(), {});
    } else if (instruction.code == Code::check) {
      if (std::memchr(values[instruction.arguments[0]], 1, strip.count()) != nullptr)
        throw InputError(*instruction.message);
    } else if (instruction.code == Code::index) {
      target_.index(out, strip.rows, strip.columns, strip.walk(instruction.operand));
    } else if (instruction.code == Code::load) {
      const auto walk = strip.walk(instruction.operand);
      const auto* from = strip.address(instruction.operand, walk, step.item_bytes);
      if (strip.is_adjacent(walk)) return from;
      gather(from, walk);
    } else if (instruction.code == Code::gather) {
      const auto walk = strip.walk(instruction.operand);
      target_.windows->gather(step.item_bytes)(
          out, strip.launch.arguments[instruction.operand].data, values[instruction.arguments[0]],
          strip.rows, strip.columns, walk, strip.launch.arguments[instruction.operand].across);
    } else if (instruction.code > Code::gather) {
      const auto& table = strip.launch.arguments[instruction.operand];
      const auto key_bytes = steps_[instruction.arguments[0]].item_bytes;
      target_.windows->search(key_bytes)(out, table.data, table.across,
                                         values[instruction.arguments[0]], strip.count(),
                                         instruction.code == Code::search_right);
    } else if (step.user_loop != nullptr || instruction.compiled() != nullptr) {
      std::vector<const std::byte*> arguments(instruction.arguments.size());
      std::ranges::transform(instruction.arguments, arguments.begin(),
                             [&](std::size_t i) { return values[i]; });
      step.user_loop != nullptr ? step.user_loop(out, arguments.data(), strip.count())
                                : instruction.compiled()->cpu({arguments, out, strip.count()});
    } else {
      const auto& arguments = instruction.arguments;
      step.loop(out, values[arguments.front()], values[arguments[arguments.size() / 2]],
                values[arguments.back()], strip.count());
    }
    return out;
  }

  /// A result is computed straight into its output, if the elements there are adjacent.
  std::byte* place_of(const Step& step, const Strip& strip) const {
    if (step.writes.empty()) return home(step, strip.launch);
    const auto walk = strip.walk(step.writes[0]);
    return strip.is_adjacent(walk) ? strip.address(step.writes[0], walk, step.item_bytes)
                                   : home(step, strip.launch);
  }

  /// Computes all its values that are read elsewhere, if it is compiled. Returns where those end.
  std::size_t run_stretch(std::size_t number, const Strip& strip,
                          std::vector<const std::byte*>& values) const {
    const auto& stretch = stretches_[number];
    if (compiled_[number] == nullptr) return 0;
    for (auto i = stretch.first; i < stretch.end; ++i) {
      if (steps_[i].instruction.arguments.empty() && !steps_[i].instruction.uniform)
        values[i] = compute(steps_[i], strip, values, place_of(steps_[i], strip));
    }
    thread_local std::vector<const std::byte*> addresses;
    addresses.clear();
    for (const auto i : stretch.outputs)
      addresses.push_back(values[i] = place_of(steps_[i], strip));
    for (const auto i : stretch.inputs) addresses.push_back(values[i]);
    compiled_[number](addresses.data(), &addresses[stretch.outputs.size()], strip.count());
    return stretch.end;
  }

  void run_strip(const Strip& strip, std::vector<const std::byte*>& values) const {
    bool has_wrapped = false;
    std::size_t computed = 0;
    for (std::size_t i = 0; i < (has_wrapped ? steps_.size() : first_deferred_); ++i) {
      const auto& step = steps_[i];
      if (step.stretch) computed = run_stretch(*step.stretch, strip, values);
      if (!step.instruction.uniform && i >= computed) {
        auto* out = place_of(step, strip);
        if (const auto& arguments = step.instruction.arguments; step.watched_loop != nullptr) {
          has_wrapped |= step.watched_loop(out, values[arguments.front()], values[arguments.back()],
                                           strip.count());
          values[i] = out;
        } else {
          values[i] = compute(step, strip, values, out);
        }
      }
      for (const auto operand : step.writes) {
        const auto walk = strip.walk(operand);
        auto* to = strip.address(operand, walk, step.item_bytes);
        const std::array<Stride, 2> loops{
            {{strip.rows, strip.columns, walk.down}, {strip.columns, 1, walk.across}}};
        if (to != values[i]) copy_strided(values[i], to, loops, step.item_bytes);
      }
      for (const auto& folding : step.folds) fold(folding, strip, values);
    }
  }

  void fold(const Folding& folding, const Strip& strip,
            const std::vector<const std::byte*>& values) const {
    const auto& [fold, loop, reducer] = folding;
    const auto& states = strip.launch.arguments[fold.operand];
    auto walk = strip.walk(fold.operand);
    if (fold.label) {
      const auto* labels = reinterpret_cast<const std::int64_t*>(values[*fold.label]);
      // One label for the whole strip, as for a part of a frame, leaves an ordinary reduction.
      if (std::memcmp(labels, labels + 1, (strip.count() - 1) * sizeof *labels) != 0) {
        auto* places = reinterpret_cast<std::int64_t*>(strip.launch.workspace);
        target_.windows->place(places, labels, strip.rows, strip.columns, walk, states.across,
                               fold.groups);
        return reducer.scatter(states.data, places, values[fold.value], strip.count());
      }
      if (labels[0] < 0 || labels[0] >= fold.groups) return;
      walk.first += labels[0] * states.across;
    }
    loop(states.data, values[fold.value], strip.rows, strip.columns, walk,
         fold.position ? strip.walk(*fold.position) : Walk{});
  }

  const Target& target_;
  std::size_t first_deferred_;
  std::vector<Stretch> stretches_;
  // For each of those:
  std::vector<std::string> sources_;
  std::vector<UserLoop> compiled_;
  std::vector<Step> steps_;
  std::vector<std::pair<std::size_t, ops::Reducer>> resets_;
  std::int64_t register_bytes_ = 0;  ///< Of all registers, for one element.
  std::int64_t strip_ = 0;
};

}  // namespace

std::unique_ptr<Executable> prepare(const plan::FusedKernel& kernel, const Target& target) {
  return std::make_unique<Interpreter>(defer_checks(kernel), target);
}

}  // namespace headrace::cpu
