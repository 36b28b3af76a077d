#include "backends/cuda/kernels/cub_sort.hpp"
#include "backends/cuda/kernels/windowed.hpp"
#include "core/errors.hpp"
#include "plan/tile/memory.hpp"

namespace headrace::cuda {
namespace {

/// Lists where each of numbers[0] runs of numbers[2] keys begins, and where the last one ends.
constexpr std::string_view starts_text = R"text(
HR_INLINE void list_starts(const Arguments& args, u64*) {
  for (u64 i = thread_number(); i <= u64(args.numbers[0]); i += thread_count())
    workspace<i32>(args, 0)[i] = i32(i * args.numbers[2]);
}
)text";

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

codegen::Source sort_source(const fn::SortKernel& kernel) {
  auto source = codegen::source_of(kernel);
  source.text += starts_text;
  source.entries.push_back({"starts", "list_starts"});
  return source;
}

class SortRunner final : public Executable {
 public:
  SortRunner(const fn::SortKernel& kernel, Modules& modules)
      : kernel_(kernel),
        space_(kernel),
        context_(modules.context()),
        mover_(kernel, sort_source(kernel), modules),
        starts_(modules, sort_source(kernel), "starts", {}) {}

  std::string describe(const Shape& /*tile*/) const override {
    return space_.runs == 1 ? "CUB's radix sort of each run"
                            : fmt::format("CUB's segmented sort of {} runs at once", space_.runs);
  }

  void launch(exec::Stream& queue, const graph::Launch& launch) const override {
    auto* stream = handle_of(queue);
    auto* keys = launch.workspace + space_.starts_bytes;
    if (space_.runs > 1) {
      starts_.start(queue, launch, {{space_.runs, 0, kernel_.run_length}, {launch.workspace}},
                    space_.runs + 1);
    }
    mover_.run(queue, launch, space_.runs, keys, [&](std::int64_t count) {
      Runs runs{static_cast<int>(width(kernel_.keys)),
                static_cast<int>(count),
                static_cast<int>(kernel_.run_length),
                reinterpret_cast<const int*>(launch.workspace),
                keys,
                keys + space_.keys_bytes,
                keys + 2 * space_.keys_bytes,
                static_cast<std::size_t>(space_.cub_bytes)};

      const char* failure = "it has no context";
      context_.within([&] {
        failure = sort_runs(runs, stream);
        return CUDA_SUCCESS;
      });
      if (failure != nullptr) fail<ResourceError>("CUDA cannot sort: {}", failure);
      return static_cast<const std::byte*>(runs.keys);
    });
  }

 private:
  fn::SortKernel kernel_;
  SortSpace space_;
  const Context& context_;
  gpu::RunMover mover_;
  gpu::WindowEntry starts_;
};

}  // namespace

std::int64_t workspace_bytes(const fn::SortKernel& kernel) {
  const SortSpace space(kernel);
  return space.starts_bytes + 2 * space.keys_bytes + space.cub_bytes;
}

std::unique_ptr<Executable> prepare(const fn::SortKernel& kernel, Modules& modules) {
  return std::make_unique<SortRunner>(kernel, modules);
}

}  // namespace headrace::cuda
