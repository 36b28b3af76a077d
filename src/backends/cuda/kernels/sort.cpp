#include "backends/cuda/kernels/cub_sort.hpp"
#include "backends/cuda/kernels/windowed.hpp"
#include "core/errors.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::cuda {
namespace {

constexpr std::string_view sort_text =
#include "generated/sort_kernel.inc.text"
    ;

/// CUB's segmented sort gives a run one block, so from this length each is sorted by itself.
constexpr std::int64_t least_lone_run = 1 << 17;

/// The workspace: where the runs start, two buffers of keys, and CUB's own, which can only be asked
/// for in a context and so is bounded here.
struct SortSpace {
  explicit SortSpace(const fn::SortKernel& kernel)
      : runs(kernel.run_length >= least_lone_run
                 ? 1
                 : std::max<std::int64_t>(1, kernel.batch / kernel.run_length)),
        starts_bytes(round_up(4 * (runs + 1), graph::buffer_alignment)),
        keys_bytes(
            round_up(runs * kernel.run_length * width(kernel.keys), graph::buffer_alignment)),
        cub_bytes(128 * KiB + 4 * starts_bytes + keys_bytes / 4) {}

  std::int64_t runs;  ///< At once.
  std::int64_t starts_bytes;
  std::int64_t keys_bytes;
  std::int64_t cub_bytes;
};

class SortRunner final : public Windowed {
 public:
  SortRunner(const fn::SortKernel& kernel, Modules& modules)
      : Windowed(modules, {}),
        kernel_(kernel),
        space_(kernel),
        gather_(modules.function(source_of(kernel), "gather")),
        scatter_(modules.function(source_of(kernel), "scatter")) {
    item_bytes_.fill(width(kernel.keys));
  }

  std::string describe(const Shape& /*tile*/) const override {
    return space_.runs == 1 ? "CUB's radix sort of each run"
                            : fmt::format("CUB's segmented sort of {} runs at once", space_.runs);
  }

  void launch(CUstream stream, const graph::Launch& launch) const override {
    const auto length = launch.extent.back();
    const auto all = element_count(launch.extent) / length * ceil_div(length, kernel_.run_length);
    auto* keys = launch.workspace + space_.starts_bytes;
    for (std::int64_t first = 0; first < all; first += space_.runs) {
      Runs runs{static_cast<int>(item_bytes_[0]),
                static_cast<int>(std::min(space_.runs, all - first)),
                static_cast<int>(kernel_.run_length),
                reinterpret_cast<const int*>(launch.workspace),
                keys,
                keys + space_.keys_bytes,
                keys + 2 * space_.keys_bytes,
                static_cast<std::size_t>(space_.cub_bytes)};
      const auto move = [&](CUfunction function) {
        start(stream, function, launch,
              {runs.count, first, runs.length, reinterpret_cast<std::intptr_t>(runs.keys)},
              runs.count * kernel_.run_length);
      };
      move(gather_);
      const char* failure = "it has no context";
      context_.within([&] {
        failure = sort_runs(runs, stream);
        return CUDA_SUCCESS;
      });
      if (failure != nullptr) fail<ResourceError>("CUDA cannot sort: {}", failure);
      move(scatter_);
    }
  }

 private:
  fn::SortKernel kernel_;
  SortSpace space_;
  CUfunction gather_;
  CUfunction scatter_;
};

}  // namespace

std::string source_of(const fn::SortKernel& kernel) {
  return fmt::format("{0}struct alignas({1}) Key {{ u32 words[{1} / 4]; }};\n{2}",
                     window_prelude(kernel.shape.size()), width(kernel.keys), sort_text);
}

std::int64_t workspace_bytes(const fn::SortKernel& kernel) {
  const SortSpace space(kernel);
  return space.starts_bytes + 2 * space.keys_bytes + space.cub_bytes;
}

std::unique_ptr<Executable> prepare(const fn::SortKernel& kernel, Modules& modules) {
  return std::make_unique<SortRunner>(kernel, modules);
}

}  // namespace headrace::cuda
