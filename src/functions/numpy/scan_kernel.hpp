#pragma once

#include "functions/builders.hpp"

namespace headrace::fn {

/// Runs along an axis. Sums and products are of uint64, float64 or complex128, filters of float64.
struct Scan {
  enum class Kind : std::uint8_t { sum, product, filter };
  /// b0, b1, b2, a1, a2, and then the two delays at the start, as multiples of the first element.
  using Section = std::array<double, 7>;
  static constexpr std::int64_t most_sections = 128;

  Kind kind = Kind::sum;
  std::size_t axis = 0;
  std::vector<Section> sections{};
};

class ScanKernel final : public Kernel {
 public:
  ScanKernel(Scan how, const Node& argument);

  std::string name() const override { return "scan"; }
  Shape parameters() const override;
  NodePtr reached(std::size_t input, const NodePtr& flags) const override;
  double cpu_ns_per_element() const override;
  Shape tile_for(const Shape& extent, int workers) const override;
  std::string describe(const std::vector<std::string>& names) const override;

  Scan scan;
  DType dtype;
};

/// How many numbers a line's state has.
std::int64_t carried(const Scan& scan);

}  // namespace headrace::fn
