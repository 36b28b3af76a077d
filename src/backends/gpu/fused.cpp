// Sizes and launches the entries of fused_kernel.inc and group_kernel.inc.
#include "backends/gpu/fused.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "core/errors.hpp"

namespace headrace::gpu {
namespace {

using codegen::Work;

/// Each lane should reduce at least this many elements before states are merged.
constexpr std::int64_t elements_per_lane = 8;

std::int64_t power_of_two_from(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(n));
}

/// How a launch's threads divide its work.
struct Geometry {
  std::int64_t lanes = 1;
  std::int64_t blocks = 1;
  std::int64_t splits = 1;
};

/// The tile as `kept` results of `reduced` elements each.
struct Problem {
  std::int64_t kept = 1;
  std::int64_t reduced = 1;
  bool innermost_reduced = false;
};

struct SizedEntry {
  std::unique_ptr<Entry> entry;
  Occupancy full;
};

class Fused final : public Executable {
 public:
  Fused(const plan::FusedKernel& kernel, Compiler& compiler)
      : kernel_(kernel),
        is_serial_(compiler.variant().is_serial),
        source_(kernel, compiler.variant()) {
    if (std::ranges::any_of(kernel.tape, [](const auto& step) { return step.message != nullptr; }))
      alarm_ = compiler.make_alarm();
    for (const auto& work : source_.works) {
      const auto sized = [&](const char* suffix) {
        auto entry = compiler.entry(source_, work.name + suffix);
        const auto full = entry->occupancy(compiler.block_threads(), shared_bytes_of(work));
        return SizedEntry{std::move(entry), full};
      };
      auto& entries = entries_.emplace_back(Entries{sized("_run")});
      if (work.folds.empty()) continue;
      entries.gather = sized("_gather");
      entries.reset = sized("_reset");
    }
  }

  std::string describe(const Shape& tile) const override {
    std::string text;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const auto& work = source_.works[i];
      const auto axes = work.folds.empty() ? AxisSet() : work.folds[0].axes;
      Problem problem{element_count(restrict_to(tile, ~axes)),
                      element_count(restrict_to(tile, axes))};
      for (std::size_t axis = 0; axis < tile.size(); ++axis) {
        if (tile[axis] > 1) problem.innermost_reduced = axes[axis];
      }
      const auto size = geometry_of(work, entries_[i].run.full, problem);
      text += fmt::format("{}{} blocks of {} threads", i == 0 ? "" : ", then ",
                          size.blocks * (work.groups() > 0 ? 1 : size.splits),
                          entries_[i].run.full.threads);
    }
    return text;
  }

  void verify() const override {
    if (const auto number = alarm_ ? alarm_->value() : 0; number != 0)
      throw InputError(*kernel_.tape.at(number - 1).message);
  }

  void launch(exec::Stream& stream, const graph::Launch& launch) const override {
    verify();
    const auto launch_works = [&](Address alarm) {
      for (std::size_t i = 0; i < entries_.size(); ++i)
        launch_work(stream, launch, alarm, source_.works[i], entries_[i]);
    };
    alarm_ ? alarm_->watch(stream, launch_works) : launch_works({});
  }

 private:
  struct Entries {
    SizedEntry run;
    SizedEntry gather{};
    SizedEntry reset{};
  };

  /// For each thread.
  std::int64_t shared_bytes_of(const Work& work) const { return is_serial_ ? 0 : work.state_bytes; }

  Geometry geometry(const Occupancy& full, const Problem& problem, std::int64_t most_states) const {
    const auto useful = power_of_two_from(ceil_div(problem.reduced, elements_per_lane));
    // Lanes lie along memory if the innermost axis is reduced. If not, the threads that run in step
    // take adjacent results, and lanes only fill the GPU where there are too few results.
    const auto across = std::min(full.lanes, power_of_two_from(problem.kept));
    const auto wanted = power_of_two_from(ceil_div(full.threads * full.blocks, problem.kept));
    Geometry result;
    if (!is_serial_) {
      result.lanes =
          std::min(useful, problem.innermost_reduced ? full.threads
                                                     : std::min(wanted, full.threads / across));
    }
    result.blocks = ceil_div(problem.kept, full.threads / result.lanes);
    if (!is_serial_) result.blocks = std::min(full.blocks, result.blocks);
    result.splits = std::max<std::int64_t>(
        1,
        std::min({full.blocks / result.blocks, useful / result.lanes, most_states / problem.kept}));
    return result;
  }

  Geometry geometry_of(const Work& work, const Occupancy& full, const Problem& problem) const {
    if (work.groups() == 0) return geometry(full, problem, most_states_);
    Geometry result{.lanes =
                        problem.innermost_reduced || problem.kept < full.lanes ? full.lanes : 1};
    auto splits = std::min(full.threads * full.blocks / (result.lanes * problem.kept),
                           problem.reduced / result.lanes / elements_per_lane);
    if (!work.counts) {
      const auto states = codegen::workspace_states(kernel_, work.groups());
      splits = std::min(
          {splits, problem.reduced / work.groups(), states / work.groups() / problem.kept});
    }
    result.splits = std::max<std::int64_t>(1, splits);
    result.blocks =
        std::min(full.blocks, ceil_div(problem.kept * result.splits * result.lanes, full.threads));
    return result;
  }

  /// Its first four words are set for each entry.
  Call arguments_of(const graph::Launch& launch, const Work& work, Problem& problem) const {
    const auto rank = launch.extent.size();
    Call call{.words = {0, 0, 0, 0, work.groups(), static_cast<std::int64_t>(rank)}};
    auto& words = call.words;
    for (auto axis = rank; axis-- > 0;) {
      const bool reduced =
          !work.folds.empty() && launch.arguments[work.folds[0].operand].strides[axis] == 0;
      (reduced ? problem.reduced : problem.kept) *= launch.extent[axis];
      if (axis == rank - 1) problem.innermost_reduced = reduced;
      words.insert(words.end(), {launch.extent[axis], reduced});
    }
    words.resize(words.size() + 2 * (source_.rank - rank));
    for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
      const auto& argument = launch.arguments[i];
      call.addresses.push_back({argument.data, argument.first * source_.item_bytes[i]});
      words.insert(words.end(), {argument.fresh_states, argument.across});
      words.insert(words.end(), argument.strides.rbegin(), argument.strides.rend());
      words.resize(words.size() + source_.rank - rank);
    }
    for (const auto& constant : source_.constants) {
      const auto halves = std::bit_cast<std::array<std::int64_t, 2>>(constant);
      words.insert(words.end(), halves.begin(), halves.end());
    }
    return call;
  }

  void launch_work(exec::Stream& stream, const graph::Launch& launch, Address alarm,
                   const Work& work, const Entries& entries) const {
    Problem problem;
    auto call = arguments_of(launch, work, problem);
    call.addresses.insert(call.addresses.end(),
                          {{work.folds.empty() ? nullptr : launch.workspace}, alarm});
    const auto size = geometry_of(work, entries.run.full, problem);
    const auto start = [&](const SizedEntry& sized, const Geometry& shape) {
      std::ranges::copy(std::array{problem.kept, problem.reduced, shape.lanes, size.splits},
                        call.words.begin());
      call.threads = sized.full.threads;
      call.blocks = shape.blocks;
      call.splits = shape.splits;
      call.shared_bytes = shared_bytes_of(work) * call.threads;
      sized.entry->launch(stream, call);
    };
    const auto spread = [&](const SizedEntry& sized, const Problem& over) {
      start(sized, geometry(sized.full, over, 0));
    };
    const auto fresh =
        work.folds.empty() ? 0 : launch.arguments[work.folds[0].operand].fresh_states;
    if (work.groups() > 0) {
      const auto own = size.splits > 1 && !work.counts ? work.groups() * problem.kept : 0;
      if (fresh + own > 0) spread(entries.reset, {.kept = fresh + own * size.splits});
      start(entries.run, {size.lanes, size.blocks});
      if (own > 0) spread(entries.gather, {.kept = own});
      return;
    }
    if (fresh > 0) spread(entries.reset, {.kept = fresh});
    start(entries.run, size);
    if (size.splits > 1)
      spread(entries.gather, {problem.kept, size.splits, problem.innermost_reduced});
  }

  plan::FusedKernel kernel_;
  bool is_serial_;
  codegen::FusedSource source_;
  std::int64_t most_states_ = codegen::workspace_states(kernel_);
  std::vector<Entries> entries_;
  std::unique_ptr<Alarm> alarm_;
};

}  // namespace

std::unique_ptr<Executable> prepare(const plan::FusedKernel& kernel, Compiler& compiler) {
  return std::make_unique<Fused>(kernel, compiler);
}

}  // namespace headrace::gpu
