#include "graph/checks/intervals.hpp"

#include <array>
#include <cmath>

#include "core/geometry/shape.hpp"

namespace headrace::graph {
namespace {

/// Far beyond any dtype, and yet finite when it is squared.
long double bounded(long double value) { return std::clamp(value, -0x1p1000L, 0x1p1000L); }

}  // namespace

Interval Interval::of(DType dtype) {
  if (dtype == DType::boolean) return {0, 1};
  if (is_inexact(dtype)) return {bounded(-INFINITY), bounded(INFINITY)};
  const auto count = std::ldexp(1.0L, static_cast<int>(8 * width(dtype)));
  return kind_of(dtype) == Kind::unsigned_integer ? Interval{0, count - 1}
                                                  : Interval{-count / 2, count / 2 - 1};
}

DType Interval::holder() const {
  for (const auto dtype : {DType::int16, DType::int32, DType::uint32, DType::int64}) {
    if (fits(dtype)) return dtype;
  }
  return DType::float64;
}

bool is_modular(std::string_view function) {
  constexpr std::array names{"add",    "subtract", "multiply", "power",
                             "square", "negative", "positive"};
  return std::ranges::count(names, function) != 0;
}

Interval interval_of(std::string_view function, std::span<const Interval> operands) {
  const auto& [a, b] = std::tie(operands.front(), operands.back());
  const auto size = std::max(-a.low, a.high);
  Interval result = a;
  if (function == "add") result = {a.low + b.low, a.high + b.high};
  if (function == "subtract") result = {a.low - b.high, a.high - b.low};
  if (function == "negative") result = {-a.high, -a.low};
  if (function == "abs") result = {0, size};
  if (function == "square") result = {0, size * size};
  if (function == "multiply") {
    const auto ends = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    result = {ends.first, ends.second};
  }
  if (function == "power") {
    const auto most = std::pow(std::max(size, 1.0L), std::max(b.high, 0.0L));
    result = {a.low < 0 ? -most : 0, most};
  }
  return {bounded(result.low), bounded(result.high)};
}

}  // namespace headrace::graph
