#pragma once

#include <span>

#include "functions/builders.hpp"

namespace headrace::fn {

/// A factorisation of an (m, n) matrix of float64 or complex128, with k = min(m, n). The result is
/// one matrix that holds all the parts side by side, and is transposed: it is in LAPACK's order.
struct Factor {
  enum class Kind : std::uint8_t {
    cholesky,  ///< L. The planner clears what the kernels leave above the diagonal.
    /// For m >= n: a column that says which row of the argument each row is, a column with 1 for
    /// each exchange of rows, and then L below the diagonal and U from there up.
    lu,
    r,                ///< Of a QR: k rows, with anything below the diagonal.
    q,                ///< Its first k columns, or all m.
    singular_values,  ///< For m == n: one column.
    svd,              ///< That column, U and Vh.
    eigenvalues,      ///< Of the lower triangle: one column.
    eigh,             ///< That column, and the vectors.
  };

  Kind kind = Kind::cholesky;
};

/// A launch has whole matrices, so they are dense in both windows.
class FactorKernel final : public Kernel {
 public:
  FactorKernel(Factor::Kind which, const Node& argument, Shape domain);

  std::string name() const override { return "factor"; }
  Shape parameters() const override { return {word_of(kind)}; }
  Footprint footprint(std::size_t input) const override;
  NodePtr reached(std::size_t /*input*/, const NodePtr& flags) const override {
    return any_along(flags, {-2, -1}, shape);
  }
  NodePtr split(const NodePtr& node, const Limits& limits) const override;
  KernelPtr fitted(const Node& node, const Limits& limits) const override;
  std::string obstacle(std::int64_t room_bytes) const override;
  std::int64_t library_calls(const Shape& extent) const override;
  double cpu_ns_per_element() const override;
  Shape tile_for(const Shape& extent, int workers) const override;
  std::string describe(const std::vector<std::string>& names) const override;

  const char* routine() const;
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

  Factor::Kind kind;
  DType dtype;
  std::int64_t rows;  ///< Of the argument.
  std::int64_t columns;
  /// If not 1, one worker has the library use this many. It never depends on the launch, so that
  /// the Q and the R of one matrix come from the same bits.
  int threads = 1;
};

}  // namespace headrace::fn
