#include "backends/cpu/kernels/sort.hpp"

#include <fmt/format.h>
#include <hwy/contrib/sort/vqsort.h>

#include <hwy/targets.h>
#include <algorithm>
#include <cstring>
#include <mutex>

#include "backends/cpu/loops/window_loops_table.hpp"
#include "core/geometry/copy.hpp"
#include "functions/selection/network.hpp"

namespace headrace::cpu {
namespace {

/// A call of Highway takes as long as sorting so many wide keys one by one.
constexpr std::int64_t most_inserted = 16;

template <class Key>
class RunSorter final : public Executable {
 public:
  explicit RunSorter(std::int64_t run) : run_(run) {}

  std::int64_t workspace_bytes() const override { return 0; }
  std::string describe(const Shape& /*tile*/) const override {
    return "a vectorised quicksort of each run";
  }

  void run(const graph::Launch& launch) const override {
    Shape lines = launch.extent;
    const auto length = std::exchange(lines.back(), 1);
    Shape position(lines.size());
    const auto line_of = [&](const graph::Argument& argument) {
      return reinterpret_cast<Key*>(argument.data) +
             (argument.first + dot(position, argument.strides));
    };
    do {
      auto* keys = line_of(launch.arguments[1]);
      for (std::int64_t first = 0; first < length; first += run_) {
        const auto count = std::min(run_, length - first);
        std::memcpy(keys + first, line_of(launch.arguments[0]) + first, count * sizeof(Key));
        if (sizeof(Key) == 16 && count <= most_inserted) {
          auto* words = reinterpret_cast<__uint128_t*>(keys + first);
          std::sort(words, words + count);
        } else {
          sorter()(keys + first, count, hwy::SortAscending());
        }
      }
    } while (advance(position, lines, lines.size()));
  }

 private:
  std::int64_t run_;
};

/// Short lines are turned, so that each lane of a vector has one.
class LineSorter final : public Executable {
 public:
  LineSorter(const fn::SortKernel& kernel, const Target& target)
      : length_(kernel.run_length),
        item_(width(kernel.keys)),
        wire_bytes_((std::max<std::int64_t>(1, 64 / length_) | 1) * stretch_bytes),
        exchange_(target.windows->rank(item_)) {
    for (const auto& step : fn::sorting_network(length_)) {
      const auto [low, high] = std::pair(step.low * wire_bytes_, step.high * wire_bytes_);
      network_.push_back({{1, low}, {1, high}, low, high});
    }
  }

  std::int64_t workspace_bytes() const override { return length_ * wire_bytes_ + stretch_bytes; }

  std::string describe(const Shape& /*tile*/) const override {
    return fmt::format("a sorting network of {} exchanges, over neighbouring lines",
                       network_.size());
  }

  void run(const graph::Launch& launch) const override {
    const auto& from = launch.arguments[0];
    const auto& to = launch.arguments[1];
    auto lines = launch.extent;
    lines.back() = 1;
    const auto across = std::ranges::max_element(lines) - lines.begin();
    const auto lanes = wire_bytes_ / item_;
    auto* wires = launch.workspace;
    graph::for_each_index(lines, AxisSet().set(across), [&](const Shape& index) {
      for (std::int64_t first = 0; first < lines[across]; first += lanes) {
        const auto count = std::min(lanes, lines[across] - first);
        copy_strided(from.at(index, item_, first * from.strides[across]), wires,
                     std::array{Stride{length_, 1, lanes}, Stride{count, from.strides[across], 1}},
                     item_);
        for (std::int64_t done = 0; done < count * item_; done += stretch_bytes)
          exchange_(wires + length_ * wire_bytes_, wires, stretch_bytes, network_.data(),
                    std::ssize(network_), {}, wires + done);
        copy_strided(wires, to.at(index, item_, first * to.strides[across]),
                     std::array{Stride{count, 1, to.strides[across]}, Stride{length_, lanes, 1}},
                     item_);
      }
    });
  }

 private:
  std::int64_t length_;
  std::int64_t item_;
  std::int64_t wire_bytes_;
  RankLoop exchange_;
  std::vector<Comparison> network_;
};

}  // namespace

const hwy::Sorter& sorter() {
#if defined(__x86_64__) && !defined(HWY_AVX3_ZEN4)
  // Until Highway knew them, it used an AVX-512 store that is eight times slower on AMD's cores.
  static std::once_flag once;
  if (__builtin_cpu_is("amd")) std::call_once(once, hwy::DisableTargets, HWY_AVX3 | HWY_AVX3_DL);
#endif
  thread_local const hwy::Sorter own;
  return own;
}

std::unique_ptr<Executable> prepare(const fn::SortKernel& kernel, const Target& target) {
  if (kernel.suits_network()) return std::make_unique<LineSorter>(kernel, target);
  switch (kernel.keys) {
    case DType::uint32: return std::make_unique<RunSorter<std::uint32_t>>(kernel.run_length);
    case DType::uint64: return std::make_unique<RunSorter<std::uint64_t>>(kernel.run_length);
    default: return std::make_unique<RunSorter<hwy::uint128_t>>(kernel.run_length);
  }
}

}  // namespace headrace::cpu
