#include "functions/numpy/scan.hpp"

namespace headrace::fn {
namespace {

NodePtr accumulate(Scan::Kind kind, const NodePtr& x, std::optional<std::int64_t> axis,
                   std::optional<DType> dtype) {
  const auto values = axis && !x->shape.empty() ? x : reshape(as_array(x), {-1});
  const auto natural = is_inexact(x->dtype)                          ? x->dtype
                       : kind_of(x->dtype) == Kind::unsigned_integer ? DType::uint64
                                                                     : DType::int64;
  const auto result = dtype.value_or(natural);
  // Signed integers wrap as unsigned ones do.
  const auto wide = is_complex(result)   ? DType::complex128
                    : is_inexact(result) ? DType::float64
                                         : DType::uint64;
  return cast(run_scan({kind, normal_axis(axis.value_or(0), values->shape.size())},
                       cast(cast(values, result), wide)),
              result);
}

}  // namespace

NodePtr run_scan(Scan scan, const NodePtr& x) {
  if (element_count(x->shape) == 0) return x;
  return make({.operation = KernelCall{std::make_shared<ScanKernel>(std::move(scan), *x)},
               .arguments = {x},
               .dtype = x->dtype,
               .shape = x->shape,
               .labels = merged_labels({x})});
}

NodePtr cumsum(const NodePtr& x, std::optional<std::int64_t> axis, std::optional<DType> dtype) {
  return accumulate(Scan::Kind::sum, x, axis, dtype);
}

NodePtr cumprod(const NodePtr& x, std::optional<std::int64_t> axis, std::optional<DType> dtype) {
  return accumulate(Scan::Kind::product, x, axis, dtype);
}

}  // namespace headrace::fn
