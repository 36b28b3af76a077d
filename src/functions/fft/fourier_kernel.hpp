#pragma once

#include "functions/builders.hpp"

namespace headrace::fn {

/// An unscaled transform along one axis, of at least two elements.
struct Fourier {
  enum class Kind : std::uint8_t { forward, inverse, from_real, to_real };

  Kind kind = Kind::forward;
  std::size_t axis = 0;
};

/// A launch has whole lines. They are copied side by side into the workspace, `batch` at a time,
/// so that a line's bits do not depend on where it lay.
class FourierKernel final : public Kernel {
 public:
  FourierKernel(Fourier how, const Node& argument, DType dtype, Shape domain);

  std::string name() const override { return "fourier"; }
  Shape parameters() const override { return {word_of(fourier.kind), word_of(fourier.axis)}; }
  Footprint footprint(std::size_t number) const override;
  NodePtr reached(std::size_t number, const NodePtr& flags) const override;
  NodePtr split(const NodePtr& node, const Limits& limits) const override;
  KernelPtr fitted(const Node& node, const Limits& limits) const override;
  double cpu_ns_per_element() const override;
  Shape tile_for(const Shape& extent, int workers) const override;
  std::string describe(const std::vector<std::string>& names) const override;

  std::int64_t length() const { return std::max(input_length, result_length); }
  bool is_single() const { return real_dtype(input) == DType::float32; }
  /// What a library needs besides for a line: far more if its length has a large prime factor.
  std::int64_t library_bytes() const;

  Fourier fourier;
  DType input;
  DType result;
  std::int64_t input_length;
  std::int64_t result_length;
  std::int64_t batch = 1;
};

/// A long transform as a graph of shorter ones.
NodePtr four_step(Fourier::Kind kind, const NodePtr& x, std::size_t axis, std::int64_t length,
                  const Limits& room);

}  // namespace headrace::fn
