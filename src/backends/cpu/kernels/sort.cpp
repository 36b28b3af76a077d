#include "backends/cpu/kernels/sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <hwy/targets.h>
#include <cstring>
#include <mutex>

namespace headrace::cpu {
namespace {

template <class Key>
class RunSorter final : public Executable {
 public:
  explicit RunSorter(std::int64_t run) : run_(run) {}

  std::int64_t workspace_bytes() const override { return 0; }
  std::string describe(const Shape& /*tile*/) const override {
    return "a vectorised quicksort of each run";
  }

  void run(const graph::Launch& launch) const override {
    const hwy::Sorter sorter;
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
        sorter(keys + first, count, hwy::SortAscending());
      }
    } while (advance(position, lines, lines.size()));
  }

 private:
  std::int64_t run_;
};

}  // namespace

std::unique_ptr<Executable> prepare(const fn::SortKernel& kernel, const Target& /*target*/) {
#if defined(__x86_64__) && !defined(HWY_AVX3_ZEN4)
  // Until Highway knew them, it used an AVX-512 store that is eight times slower on AMD's cores.
  static std::once_flag once;
  if (__builtin_cpu_is("amd")) std::call_once(once, hwy::DisableTargets, HWY_AVX3 | HWY_AVX3_DL);
#endif
  switch (kernel.keys) {
    case DType::uint32: return std::make_unique<RunSorter<std::uint32_t>>(kernel.run_length);
    case DType::uint64: return std::make_unique<RunSorter<std::uint64_t>>(kernel.run_length);
    default: return std::make_unique<RunSorter<hwy::uint128_t>>(kernel.run_length);
  }
}

}  // namespace headrace::cpu
