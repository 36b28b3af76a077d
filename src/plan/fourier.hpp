#pragma once

#include "expr/node.hpp"

namespace headrace::plan {

/// A launch has whole lines. They are copied side by side into the workspace, `batch` at a time,
/// so that a line's bits do not depend on where it lay.
struct FourierKernel {
  expr::Fourier fourier;
  DType input = DType::complex128;
  DType result = DType::complex128;
  std::int64_t input_length = 2;
  std::int64_t result_length = 2;
  std::size_t rank = 1;
  std::int64_t batch = 1;

  std::int64_t length() const { return std::max(input_length, result_length); }
  bool is_single() const { return real_dtype(input) == DType::float32; }
  /// What a library needs besides for a line: far more if its length has a large prime factor.
  std::int64_t library_bytes() const;
};

AxisSet whole_axes(const FourierKernel& kernel);
Shape tile_for(const FourierKernel& kernel, const Shape& extent, int workers);
double cpu_ns_per_element(const FourierKernel& kernel);
std::vector<std::string> describe(const FourierKernel& kernel,
                                  const std::vector<std::string>& names);

}  // namespace headrace::plan
