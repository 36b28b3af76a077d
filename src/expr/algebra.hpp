// The operations that the back ends leave to BLAS, LAPACK and an FFT library. Matrices lie along
// the last two axes, and the axes before those make a batch. Nothing here is empty.
#pragma once

#include <cstdint>

namespace headrace::expr {

/// Of two arguments with the result's rank and dtype. A batch axis of length one is broadcast. No
/// matrix has just one row or column.
struct Product {
  enum class Form : std::uint8_t { plain, transposed, adjoint };

  Form left = Form::plain;
  Form right = Form::plain;
  /// Set by the planner: both arguments are one node, and the result is computed whole, so one
  /// window serves both sides and one triangle is the mirror of the other.
  bool symmetric = false;
};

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

/// X with T @ X == B, where T is a triangle of the first argument and B is the second. Both have
/// the same batch axes, and float64 or complex128.
struct Triangular {
  bool lower = true;
  bool unit_diagonal = false;
  bool from_right = false;  ///< X @ T == B instead.
};

/// An unscaled transform along one axis, of at least two elements.
struct Fourier {
  enum class Kind : std::uint8_t { forward, inverse, from_real, to_real };

  Kind kind = Kind::forward;
  std::size_t axis = 0;
};

}  // namespace headrace::expr
