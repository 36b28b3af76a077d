#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backends/gpu/windowed.hpp"

namespace headrace::gpu {
namespace {

/// How many stretches of all lines together may have a state in the workspace.
std::int64_t most_stretches(const fn::ScanKernel& kernel) {
  // A stretch's own product may overflow where the running one does not.
  if (kernel.scan.kind == fn::Scan::Kind::product && is_inexact(kernel.dtype)) return 0;
  // Linking stretches would square what a filter of a high order loses to rounding.
  if (kernel.scan.order > 2) return 0;
  return (1 << 14) / fn::carried(kernel.scan);
}

class ScanRunner final : public Executable {
 public:
  ScanRunner(const fn::ScanKernel& kernel, Compiler& compiler)
      : kernel_(kernel),
        probe_(entry(compiler, "probe")),
        link_(entry(compiler, "link")),
        run_(entry(compiler, "run")) {}

  std::string describe(const Shape& tile) const override {
    return fmt::format("a thread for each line, in {} stretches", stretches_of(tile)[0]);
  }

  void launch(exec::Stream& stream, const graph::Launch& launch) const override {
    const WindowEntry::Arguments arguments{stretches_of(launch.extent), {launch.workspace}};
    const auto stretches = arguments.numbers[0];
    const auto lines = element_count(launch.extent) / launch.extent[kernel_.scan.axis];
    if (stretches > 1) {
      probe_.start(stream, launch, arguments, lines * stretches + fn::carried(kernel_.scan));
      link_.start(stream, launch, arguments, lines);
    }
    run_.start(stream, launch, arguments, lines * stretches);
  }

 private:
  /// Lines are few, so small blocks spread them over the device.
  WindowEntry entry(Compiler& compiler, const char* name) const {
    const auto item = width(kernel_.dtype);
    return {compiler, codegen::source_of(kernel_), name, {{item, item, item}, {}, 64}};
  }

  /// How many there are in a line, and their length. Linking them is serial, so both are alike.
  std::array<std::int64_t, 4> stretches_of(const Shape& tile) const {
    const auto length = tile[kernel_.scan.axis];
    const auto wanted = std::min(most_stretches(kernel_) / (element_count(tile) / length),
                                 static_cast<std::int64_t>(std::sqrt(length)));
    const auto each = wanted < 4 ? length : ceil_div(length, wanted);
    return {ceil_div(length, each), each};
  }

  fn::ScanKernel kernel_;
  WindowEntry probe_;
  WindowEntry link_;
  WindowEntry run_;
};

}  // namespace

std::int64_t workspace_bytes(const fn::ScanKernel& kernel) {
  const auto carried = fn::carried(kernel.scan);
  return (most_stretches(kernel) + carried) * carried * width(kernel.dtype);
}

std::unique_ptr<Executable> prepare(const fn::ScanKernel& kernel, Compiler& compiler) {
  return std::make_unique<ScanRunner>(kernel, compiler);
}

}  // namespace headrace::gpu
