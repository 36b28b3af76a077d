#include "backends/opencl/kernels/sort.hpp"

#include <fmt/format.h>

#include <bit>

namespace headrace::opencl {
namespace {

constexpr std::string_view merge_sort_text =
#include "generated/merge_sort.inc.text"
    ;

constexpr std::int64_t most_patch_keys = 2048;
/// What a thread merges. On a GPU, more would have neighbouring threads read too far apart.
constexpr std::int64_t share_bytes = 64;

std::int64_t runs_at_once(const fn::SortKernel& kernel) {
  return std::max<std::int64_t>(1, kernel.batch / kernel.run_length);
}

codegen::Source merge_sort_source(const fn::SortKernel& kernel) {
  auto source = codegen::source_of(kernel);
  source.text += merge_sort_text;
  source.entries.insert(source.entries.end(),
                        {{"sort", "sort_stretches"}, {"merge", "merge_stretches"}});
  return source;
}

class MergeSort final : public gpu::Executable {
 public:
  MergeSort(const fn::SortKernel& kernel, Programs& programs)
      : kernel_(kernel),
        mover_(kernel, merge_sort_source(kernel), programs),
        sort_(programs, merge_sort_source(kernel), "sort", {}),
        merge_(programs, merge_sort_source(kernel), "merge", {}) {
    const auto variant = programs.variant();
    const auto room = std::min(most_patch_keys, variant.shared_bytes / 2 / key_bytes_);
    patch_ = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(room));
    stretch_ = std::min<std::int64_t>(patch_, std::bit_ceil<std::uint64_t>(kernel.run_length));
    share_ = variant.is_serial ? stretch_ : std::min(stretch_, share_bytes / key_bytes_);
  }

  std::string describe(const Shape& /*tile*/) const override {
    return fmt::format("merge sort of {} runs at once, from stretches of {}", runs_at_once(kernel_),
                       stretch_);
  }

  void launch(exec::Stream& stream, const graph::Launch& launch) const override {
    const auto run = kernel_.run_length;
    mover_.run(stream, launch, runs_at_once(kernel_), launch.workspace, [&](std::int64_t runs) {
      std::array<const std::byte*, 2> keys{launch.workspace,
                                           launch.workspace + workspace_bytes(kernel_) / 2};
      sort_.start(stream, launch, {{runs, stretch_, run, patch_}, keys, patch_ * key_bytes_},
                  ceil_div(runs * round_up(run, stretch_), patch_) * sort_.block_threads());
      for (auto sorted = stretch_; sorted < run; sorted *= 2) {
        merge_.start(stream, launch, {{runs, sorted, run, share_}, keys},
                     runs * ceil_div(run, share_));
        std::swap(keys[0], keys[1]);
      }
      return keys[0];
    });
  }

 private:
  fn::SortKernel kernel_;
  gpu::RunMover mover_;
  gpu::WindowEntry sort_;
  gpu::WindowEntry merge_;
  std::int64_t key_bytes_ = width(kernel_.keys);
  std::int64_t patch_ = 0;
  std::int64_t stretch_ = 0;
  std::int64_t share_ = 0;
};

}  // namespace

std::int64_t workspace_bytes(const fn::SortKernel& kernel) {
  return 2 * round_up(runs_at_once(kernel) * kernel.run_length * width(kernel.keys),
                      graph::buffer_alignment);
}

std::unique_ptr<gpu::Executable> prepare(const fn::SortKernel& kernel, Programs& programs) {
  return std::make_unique<MergeSort>(kernel, programs);
}

}  // namespace headrace::opencl
