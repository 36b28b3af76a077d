#include <headrace/linalg.hpp>

#include "engine/access.hpp"
#include "engine/lookahead.hpp"
#include "functions/linalg/decompositions.hpp"
#include "functions/linalg/matrices.hpp"
#include "functions/linalg/products.hpp"

namespace headrace {
namespace {

template <class Record, std::size_t Count>
Record record_of(const std::array<graph::NodePtr, Count>& nodes) {
  return std::apply([](const auto&... each) { return Record{wrap(each)...}; }, nodes);
}

}  // namespace

Array matmul(const Array& a, const Array& b) { return wrap(fn::matmul(node_of(a), node_of(b))); }
Array dot(const Array& a, const Array& b) { return wrap(fn::dot(node_of(a), node_of(b))); }
Array tensordot(const Array& a, const Array& b, std::int64_t axes) {
  return wrap(fn::tensordot(node_of(a), node_of(b), axes));
}
Array tensordot(const Array& a, const Array& b, const Shape& a_axes, const Shape& b_axes) {
  return wrap(fn::tensordot(node_of(a), node_of(b), a_axes, b_axes));
}
Array outer(const Array& a, const Array& b) { return wrap(fn::outer(node_of(a), node_of(b))); }
Array cov(const Array& x, const CovOptions& options) {
  return wrap(fn::cov(node_of(x), nullptr, options));
}
Array corrcoef(const Array& x, const CovOptions& options) {
  return wrap(
      fn::corrcoef(node_of(x), nullptr, {.rowvar = options.rowvar, .dtype = options.dtype}));
}
Array norm(const Array& x, const NormOptions& options) {
  return wrap(fn::norm(node_of(x), options));
}

Array eye(std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t k, DType dtype) {
  return wrap(fn::eye(rows, columns.value_or(rows), k, dtype));
}
Array diag(const Array& x, std::int64_t k) { return wrap(fn::diag(node_of(x), k)); }
Array diagonal(const Array& x, const DiagonalOptions& options) {
  return wrap(fn::diagonal(node_of(x), options));
}
Array trace(const Array& x, const DiagonalOptions& options) {
  return wrap(fn::trace(node_of(x), options, {}));
}
Array tril(const Array& x, std::int64_t k) { return wrap(fn::tril(node_of(x), k)); }
Array triu(const Array& x, std::int64_t k) { return wrap(fn::triu(node_of(x), k)); }
Array matrix_transpose(const Array& x) { return wrap(fn::matrix_transpose(node_of(x))); }

Array cholesky(const Array& a, Triangle triangle) {
  return wrap(fn::cholesky(node_of(a), triangle));
}
Array solve(const Array& a, const Array& b) { return wrap(fn::solve(node_of(a), node_of(b))); }
Array inv(const Array& a) { return wrap(fn::inv(node_of(a))); }
Array det(const Array& a) { return wrap(fn::det(node_of(a))); }
Slogdet slogdet(const Array& a) { return record_of<Slogdet>(fn::slogdet(node_of(a))); }

Qr qr(const Array& a, Factors size) { return record_of<Qr>(fn::qr(node_of(a), size)); }
Svd svd(const Array& a, Factors size) { return record_of<Svd>(fn::svd(node_of(a), size)); }
Array svdvals(const Array& a) { return wrap(fn::singular_values(node_of(a))); }
Svd truncated_svd(const Array& x, std::int64_t k, const TruncatedSvdOptions& options) {
  return record_of<Svd>(fn::truncated_svd(node_of(x), k, options));
}
Lstsq lstsq(const Array& a, const Array& b, std::optional<double> rcond,
            const Lookahead& lookahead) {
  LookaheadEvaluator evaluator(lookahead);
  return record_of<Lstsq>(fn::lstsq(node_of(a), node_of(b), rcond, evaluator));
}
Eigh eigh(const Array& a, Triangle triangle) {
  return record_of<Eigh>(fn::eigh(node_of(a), triangle));
}
Array eigvalsh(const Array& a, Triangle triangle) {
  return wrap(fn::eigvalsh(node_of(a), triangle));
}

}  // namespace headrace
