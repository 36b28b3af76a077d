#include "cpu/sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <cstring>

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

  void run(const exec::Launch& launch) const override {
    const hwy::Sorter sorter;
    Shape lines = launch.extent;
    const auto length = std::exchange(lines.back(), 1);
    Shape position(lines.size());
    const auto line_of = [&](const exec::Argument& argument) {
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

std::unique_ptr<Executable> prepare(const plan::SortKernel& kernel, const Target& /*target*/) {
  switch (kernel.keys) {
    case DType::uint16: return std::make_unique<RunSorter<std::uint16_t>>(kernel.run);
    case DType::uint32: return std::make_unique<RunSorter<std::uint32_t>>(kernel.run);
    case DType::uint64: return std::make_unique<RunSorter<std::uint64_t>>(kernel.run);
    default: return std::make_unique<RunSorter<hwy::uint128_t>>(kernel.run);
  }
}

}  // namespace headrace::cpu
