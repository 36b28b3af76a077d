// Sizes and launches the entry points of fused_kernel.inc.
#include "backends/cuda/kernels/fused.hpp"

#include <algorithm>
#include <bit>

#include <cstring>
#include "core/errors.hpp"

namespace headrace::cuda {
namespace {

/// Each lane should reduce at least this many elements before states are merged.
constexpr std::int64_t elements_per_lane = 8;

std::int64_t power_of_two_from(std::int64_t n) {
  return static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(n));
}

/// An entry point, with the launch that fills the GPU.
struct Entry {
  CUfunction function = nullptr;
  std::int64_t threads = 0;  ///< In a block: a power of two, for the tree.
  std::int64_t blocks = 0;   ///< That can be resident at once.
  std::int64_t shared_bytes = 0;
};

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

Geometry geometry(const Entry& entry, const Problem& problem, std::int64_t most_states) {
  const auto useful = power_of_two_from(ceil_div(problem.reduced, elements_per_lane));
  // Lanes lie along memory if the innermost axis is reduced. If not, a warp takes adjacent results,
  // and lanes only fill the GPU where there are too few results.
  const auto across = std::min<std::int64_t>(32, power_of_two_from(problem.kept));
  const auto wanted = power_of_two_from(ceil_div(entry.threads * entry.blocks, problem.kept));
  Geometry result;
  result.lanes = std::min(
      useful, problem.innermost_reduced ? entry.threads : std::min(wanted, entry.threads / across));
  result.blocks = std::min(entry.blocks, ceil_div(problem.kept, entry.threads / result.lanes));
  result.splits = std::max<std::int64_t>(
      1,
      std::min({entry.blocks / result.blocks, useful / result.lanes, most_states / problem.kept}));
  return result;
}

/// A word that kernels write and the host reads, with no copy between them.
class Alarm {
 public:
  explicit Alarm(const Context& context) : context_(context) {
    context_.call("allocate", &Driver::cuMemHostAlloc, &word_, sizeof(std::uint32_t),
                  CU_MEMHOSTALLOC_DEVICEMAP);
    std::memset(word_, 0, sizeof(std::uint32_t));
  }
  Alarm(const Alarm&) = delete;
  Alarm& operator=(const Alarm&) = delete;
  ~Alarm() { context_.attempt(&Driver::cuMemFreeHost, word_); }

  std::intptr_t address() const { return reinterpret_cast<std::intptr_t>(word_); }
  std::uint32_t value() const { return *static_cast<volatile const std::uint32_t*>(word_); }

 private:
  const Context& context_;
  void* word_ = nullptr;
};

class Fused final : public Executable {
 public:
  Fused(const plan::FusedKernel& kernel, Modules& modules)
      : context_(modules.context()),
        kernel_(kernel),
        source_(kernel),
        most_states_(workspace_states(kernel)) {
    if (std::ranges::any_of(kernel.tape, [](const auto& step) { return step.message != nullptr; }))
      alarm_.emplace(context_);
    for (const auto& work : source_.works) {
      entries_.push_back({entry(modules, work, "_run"), entry(modules, work, "_gather"),
                          entry(modules, work, "_reset")});
    }
  }

  std::string describe(const Shape& tile) const override {
    std::string text;
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      const auto& folds = source_.works[i].folds;
      const auto axes = folds.empty() ? AxisSet() : folds[0].axes;
      Problem problem{element_count(restrict_to(tile, ~axes)),
                      element_count(restrict_to(tile, axes))};
      for (std::size_t axis = 0; axis < tile.size(); ++axis) {
        if (tile[axis] > 1) problem.innermost_reduced = axes[axis];
      }
      const auto size = geometry_of(source_.works[i], entries_[i].run, problem);
      text += fmt::format("{}{} blocks of {} threads", i == 0 ? "" : ", then ",
                          size.blocks * (source_.works[i].groups() > 0 ? 1 : size.splits),
                          entries_[i].run.threads);
    }
    return text;
  }

  void verify() const override {
    if (const auto number = alarm_ ? alarm_->value() : 0; number != 0)
      throw InputError(*kernel_.tape[number - 1].message);
  }

  void launch(CUstream stream, const graph::Launch& launch) const override {
    verify();
    for (std::size_t i = 0; i < entries_.size(); ++i)
      launch_work(stream, launch, source_.works[i], entries_[i]);
  }

 private:
  struct Entries {
    Entry run;
    Entry gather;
    Entry reset;
  };

  Entry entry(Modules& modules, const Work& work, const char* suffix) const {
    auto* function = modules.function(source_.text, work.name + suffix);
    const int asked = modules.settings().block_threads;
    int blocks = 0;
    int threads = 0;
    context_.call("size a launch", &Driver::cuOccupancyMaxPotentialBlockSize, &blocks, &threads,
                  function, nullptr, work.state_bytes * 1024, asked > 0 ? asked : 512);
    threads = static_cast<int>(std::bit_floor<unsigned>(threads));
    const auto resident = [&](int count) {
      context_.call("size a launch", &Driver::cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks,
                    function, count, work.state_bytes * count);
      return blocks * context_.gpu().multiprocessors;
    };
    if (asked > threads && resident(asked) > 0) threads = asked;
    return {function, threads, resident(threads), work.state_bytes * threads};
  }

  /// See group_kernel.inc for reductions by label.
  Geometry geometry_of(const Work& work, const Entry& entry, const Problem& problem) const {
    if (work.groups() == 0) return geometry(entry, problem, most_states_);
    Geometry result{.lanes = problem.innermost_reduced || problem.kept < 32 ? 32 : 1};
    auto splits = std::min(entry.threads * entry.blocks / (result.lanes * problem.kept),
                           problem.reduced / result.lanes / elements_per_lane);
    if (!work.counts)
      splits = std::min({splits, problem.reduced / work.groups(),
                         workspace_states(kernel_, work.groups()) / work.groups() / problem.kept});
    result.splits = std::max<std::int64_t>(1, splits);
    result.blocks = std::min(entry.blocks,
                             ceil_div(problem.kept * result.splits * result.lanes, entry.threads));
    return result;
  }

  void launch_work(CUstream stream, const graph::Launch& launch, const Work& work,
                   const Entries& entries) const {
    // The words of Arguments. The first four are set for each entry point.
    const auto rank = launch.extent.size();
    std::vector<std::int64_t> words{0,
                                    0,
                                    0,
                                    0,
                                    work.groups(),
                                    reinterpret_cast<std::intptr_t>(launch.workspace),
                                    alarm_ ? alarm_->address() : 0,
                                    static_cast<std::int64_t>(rank)};
    Problem problem;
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
      words.push_back(reinterpret_cast<std::intptr_t>(argument.data) +
                      argument.first * source_.item_bytes[i]);
      words.insert(words.end(), {argument.fresh_states, argument.across});
      words.insert(words.end(), argument.strides.rbegin(), argument.strides.rend());
      words.resize(words.size() + source_.rank - rank);
    }
    for (const auto& constant : source_.constants) {
      const auto halves = std::bit_cast<std::array<std::int64_t, 2>>(constant);
      words.insert(words.end(), halves.begin(), halves.end());
    }

    const auto size = geometry_of(work, entries.run, problem);
    const auto start = [&](const Entry& entry, const Geometry& shape) {
      std::ranges::copy(std::array{problem.kept, problem.reduced, shape.lanes, size.splits},
                        words.begin());
      void* arguments = words.data();
      context_.call("launch a kernel", &Driver::cuLaunchKernel, entry.function, shape.blocks,
                    shape.splits, 1, entry.threads, 1, 1, entry.shared_bytes, stream, &arguments,
                    nullptr);
    };
    const auto fresh =
        work.folds.empty() ? 0 : launch.arguments[work.folds[0].operand].fresh_states;
    if (work.groups() > 0) {
      const auto own = size.splits > 1 && !work.counts ? work.groups() * problem.kept : 0;
      if (fresh + own > 0)
        start(entries.reset, geometry(entries.reset, {.kept = fresh + own * size.splits}, 0));
      start(entries.run, {size.lanes, size.blocks});
      if (own > 0) start(entries.gather, geometry(entries.gather, {.kept = own}, 0));
      return;
    }
    if (fresh > 0) start(entries.reset, geometry(entries.reset, {.kept = fresh}, 0));
    start(entries.run, size);
    if (size.splits > 1)
      start(entries.gather,
            geometry(entries.gather, {problem.kept, size.splits, problem.innermost_reduced}, 0));
  }

  const Context& context_;
  plan::FusedKernel kernel_;
  FusedSource source_;
  std::int64_t most_states_;
  std::vector<Entries> entries_;
  std::optional<Alarm> alarm_;
};

}  // namespace

std::unique_ptr<Executable> prepare(const plan::FusedKernel& kernel, Modules& modules) {
  if (std::ranges::any_of(kernel.tape, &plan::Instruction::compiled))
    return around_calls(kernel, modules);
  return std::make_unique<Fused>(kernel, modules);
}

}  // namespace headrace::cuda
