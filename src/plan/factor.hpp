#pragma once

#include <span>

#include "expr/node.hpp"

namespace headrace::plan {

/// A launch has whole matrices, so they are dense in both windows.
struct FactorKernel {
  expr::Factor::Kind kind = expr::Factor::Kind::cholesky;
  DType dtype = DType::float64;
  Shape shape;            ///< Of the result, which is transposed.
  std::int64_t rows = 1;  ///< Of the argument.
  std::int64_t columns = 1;
  /// If not 1, one worker has the library use this many. It never depends on the launch, so that
  /// the Q and the R of one matrix come from the same bits.
  int threads = 1;

  const char* name() const;
  std::int64_t result_rows() const { return shape.back(); }
  std::int64_t result_columns() const { return shape.end()[-2]; }
  /// The column of the result at which the matrix is factored, unless that is in the workspace.
  std::optional<std::int64_t> in_place() const;
  /// Of the copy that is factored in the workspace.
  std::int64_t copy_bytes() const;

  /// The first two columns of an LU, from the rows that LAPACK exchanged, which count from 1.
  std::vector<double> row_columns(std::span<const std::int64_t> exchanged) const;
  /// Throws InputError if LAPACK's `info` means that the matrix has no such factors.
  void check(std::int64_t info) const;
};

AxisSet whole_axes(const FactorKernel& kernel);
Shape tile_for(const FactorKernel& kernel, const Shape& extent, int workers);
double cpu_ns_per_element(const FactorKernel& kernel);
std::vector<std::string> describe(const FactorKernel& kernel,
                                  const std::vector<std::string>& names);

}  // namespace headrace::plan
