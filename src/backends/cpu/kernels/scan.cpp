#include "backends/cpu/kernels/scan.hpp"

#include <fmt/format.h>

#include "backends/cpu/loops/window_loops_table.hpp"

namespace headrace::cpu {
namespace {

static_assert(most_delays >= fn::Scan::most_delays, "the filter loop holds every delay");

class Scanner final : public Executable {
 public:
  Scanner(fn::ScanKernel kernel, const Target& target)
      : kernel_(std::move(kernel)), target_(target) {}

  std::int64_t workspace_bytes() const override { return 0; }
  std::string describe(const Shape& /*tile*/) const override {
    return fmt::format("{} loops over neighbouring lines", target_.name);
  }

  void run(const graph::Launch& launch) const override {
    const auto& scan = kernel_.scan;
    const auto along = scan.axis;
    // Lines are neighbours along the last other axis that has several.
    auto outer = restrict_to(launch.extent, ~AxisSet().set(along));
    auto across = outer.size() - 1;
    while (across > 0 && outer[across] == 1) --across;
    const auto count = std::exchange(outer[across], 1);
    for (std::int64_t i = 0; i < element_count(outer); ++i) {
      const auto position = unravel(i, outer);
      const auto strides = [&](std::size_t operand) {
        const auto& steps = launch.arguments[operand].strides;
        return Lines::Strides{steps[along], steps[across]};
      };
      const auto address = [&](std::size_t operand, std::int64_t index) {
        const auto& argument = launch.arguments[operand];
        return argument.data + (argument.first + dot(position, argument.strides) +
                                index * argument.strides[along]) *
                                   width(kernel_.dtype);
      };
      const Lines lines{address(0, 0),        address(1, 0), address(2, -launch.start[along]),
                        strides(0),           strides(1),    strides(2),
                        launch.extent[along], count,         launch.start[along] == 0};
      if (scan.kind == fn::Scan::Kind::filter) {
        target_.windows->filter(lines, scan.sections.data(), scan.section_count(), scan.order);
      } else {
        target_.windows->accumulate(kernel_.dtype, scan.kind == fn::Scan::Kind::product)(lines);
      }
    }
  }

 private:
  fn::ScanKernel kernel_;
  const Target& target_;
};

}  // namespace

std::unique_ptr<Executable> prepare(const fn::ScanKernel& kernel, const Target& target) {
  return std::make_unique<Scanner>(kernel, target);
}

}  // namespace headrace::cpu
