#pragma once

#include "functions/builders.hpp"

namespace headrace::fn {

/// Runs along an axis. Sums and products are of uint64, float64 or complex128, filters of float64.
struct Scan {
  enum class Kind : std::uint8_t { sum, product, filter };
  static constexpr std::int64_t most_delays = 256;

  Kind kind = Kind::sum;
  std::size_t axis = 0;
  /// Of a filter's sections. Unless it is 2, there is just one.
  std::int64_t order = 2;
  /// For each: b0 to bN, a1 to aN, and the N delays at the start, as multiples of the first
  /// element.
  std::vector<double> sections{};

  std::int64_t section_count() const { return std::ssize(sections) / (3 * order + 1); }
};

class ScanKernel final : public Kernel {
 public:
  ScanKernel(Scan how, const Node& argument);

  std::string name() const override { return scan.order == 2 ? "scan" : "lfilter"; }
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
