#include "backends/gpu/windowed.hpp"

namespace headrace::gpu {
namespace {

class StencilRunner final : public Executable {
 public:
  StencilRunner(const fn::StencilKernel& kernel, Compiler& compiler)
      : source_(kernel, compiler.variant()),
        run_(compiler, source_, "run",
             {{width(kernel.input), width(kernel.result)}, kernel.input_shape, wanted_threads()}),
        lead_(kernel.stencil.before.back()) {}

  std::string describe(const Shape& /*tile*/) const override { return source_.method; }

  void launch(exec::Stream& stream, const graph::Launch& launch) const override {
    if (source_.patch.empty())
      return run_.start(stream, launch, {{lead_}}, element_count(launch.extent));
    const auto patches = Grid::regular(launch.extent, source_.patch).count();
    run_.start(stream, launch, {{patches}, {}, source_.shared_bytes},
               patches * (source_.shared_bytes > 0 ? run_.block_threads() : 1));
  }

 private:
  /// Threads that hold a patch take many registers, which small blocks leave fewer unused.
  int wanted_threads() const {
    return !source_.patch.empty() && source_.shared_bytes == 0 ? 128 : 256;
  }

  codegen::StencilSource source_;
  WindowEntry run_;
  std::int64_t lead_;
};

}  // namespace

std::unique_ptr<Executable> prepare(const fn::StencilKernel& kernel, Compiler& compiler) {
  return std::make_unique<StencilRunner>(kernel, compiler);
}

}  // namespace headrace::gpu
