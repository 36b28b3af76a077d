#include <fmt/format.h>

#include "backends/gpu/windowed.hpp"

namespace headrace::gpu {
namespace {

class PortableRunner final : public Executable {
 public:
  PortableRunner(const fn::PortableKernel& kernel, Compiler& compiler)
      : kernel_(std::static_pointer_cast<const fn::PortableKernel>(kernel.shared_from_this())),
        entry_(compiler.entry(codegen::source_of(kernel), "run")),
        full_(entry_->occupancy(wanted_threads(compiler), 0)) {}

  std::string describe(const Shape& /*tile*/) const override {
    return fmt::format("blocks of {} threads", full_.threads);
  }

  void launch(exec::Stream& stream, const graph::Launch& launch) const override {
    auto own = kernel_->call_for(launch, full_.threads);
    Call call{.words = std::move(own.words),
              .threads = full_.threads,
              .blocks = std::min(own.blocks, 64 * full_.blocks),
              .shared_bytes = kernel_->shared_bytes};
    for (const auto& [place, offset] : own.addresses) call.addresses.push_back({place, offset});
    entry_->launch(stream, call);
  }

 private:
  /// Where threads would only take turns, the code is best run as the CPU's workers run it.
  static int wanted_threads(const Compiler& compiler) {
    if (compiler.block_threads() == 0) return compiler.variant().is_serial ? 1 : 256;
    return std::min<int>(compiler.block_threads(), fn::PortableKernel::most_block_threads);
  }

  std::shared_ptr<const fn::PortableKernel> kernel_;
  std::unique_ptr<Entry> entry_;
  Occupancy full_;
};

}  // namespace

std::unique_ptr<Executable> prepare(const fn::PortableKernel& kernel, Compiler& compiler) {
  return std::make_unique<PortableRunner>(kernel, compiler);
}

}  // namespace headrace::gpu
