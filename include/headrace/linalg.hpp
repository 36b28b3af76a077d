// NumPy's products and `numpy.linalg`. Matrices lie along the last two axes. Only those parts of a
// factorisation that a run uses are computed. A singular or indefinite matrix is an InputError of
// that run.
#pragma once

#include <headrace/engine.hpp>
#include <headrace/options.hpp>

#pragma GCC visibility push(default)
namespace headrace {

Array matmul(const Array& a, const Array& b);
Array dot(const Array& a, const Array& b);
Array tensordot(const Array& a, const Array& b, std::int64_t axes = 2);
Array tensordot(const Array& a, const Array& b, const Shape& a_axes, const Shape& b_axes);
Array outer(const Array& a, const Array& b);
Array cov(const Array& x, const CovOptions& options = {});
/// It takes no `ddof`, which would cancel out.
Array corrcoef(const Array& x, const CovOptions& options = {});
Array norm(const Array& x, const NormOptions& options = {});

Array eye(std::int64_t rows, std::optional<std::int64_t> columns = {}, std::int64_t k = 0,
          DType dtype = DType::float64);
Array diag(const Array& x, std::int64_t k = 0);
Array diagonal(const Array& x, const DiagonalOptions& options = {});
Array trace(const Array& x, const DiagonalOptions& options = {});
Array tril(const Array& x, std::int64_t k = 0);
Array triu(const Array& x, std::int64_t k = 0);
Array matrix_transpose(const Array& x);

Array cholesky(const Array& a, Triangle triangle = Triangle::lower);
Array solve(const Array& a, const Array& b);
Array inv(const Array& a);
Array det(const Array& a);

struct Slogdet {
  Array sign;
  Array logabsdet;
};
Slogdet slogdet(const Array& a);

struct Qr {
  Array q;
  Array r;
};
Qr qr(const Array& a, Factors size = Factors::reduced);

struct Svd {
  Array u;
  Array s;
  Array vh;
};
/// Unlike NumPy's, it is reduced by default.
Svd svd(const Array& a, Factors size = Factors::reduced);
Array svdvals(const Array& a);
/// The k largest singular values and their vectors, by randomised iteration.
Svd truncated_svd(const Array& x, std::int64_t k, const TruncatedSvdOptions& options = {});

struct Lstsq {
  Array x;
  Array residuals;
  Array rank;
  Array s;
};
Lstsq lstsq(const Array& a, const Array& b, std::optional<double> rcond = {},
            const Lookahead& lookahead = {});

struct Eigh {
  Array eigenvalues;
  Array eigenvectors;
};
Eigh eigh(const Array& a, Triangle triangle = Triangle::lower);
Array eigvalsh(const Array& a, Triangle triangle = Triangle::lower);

}  // namespace headrace
#pragma GCC visibility pop
