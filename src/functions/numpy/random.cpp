#include "functions/numpy/random.hpp"

#include <cmath>
#include <numbers>
#include <random>

#include <atomic>
#include "core/errors.hpp"
#include "ops/elements.hpp"

namespace headrace::fn::random {
namespace {

/// With one seed, each of these is independent of the others.
enum class Stream : std::uint8_t { uniform, radius, angle, integers, poisson };

NodePtr word(std::uint64_t value) { return constant(ops::Integer{value}, DType::uint64); }

/// It has 53 bits, so that it survives a reader of JSON that knows only doubles.
NodePtr any_seed() {
  static std::atomic<std::uint64_t> draws = 0;
  std::random_device entropy;
  const ops::Integer seed = std::uniform_int_distribution<std::uint64_t>()(entropy) >> 11;
  return make({.operation = Constant{seed, ++draws}, .dtype = DType::uint64});
}

/// The random bits of one array.
class Draw {
 public:
  Draw(std::vector<NodePtr> parameters, const RandomOptions& options)
      : seed_(options.seed ? word(*options.seed) : any_seed()) {
    std::erase(parameters, nullptr);
    shape_ = options.size ? *options.size : broadcast_shapes(parameters);
    check_shape(shape_);
    for (const auto& parameter : parameters) {
      if (is_complex(parameter->dtype))
        fail<ProgramError>("the parameters of a distribution are real numbers");
      require_usable(*broadcast(parameter, shape_));
    }
  }

  NodePtr bits(Stream stream) const {
    const auto numbers = cast(reshape(iota(element_count(shape_)), shape_), DType::uint64);
    return primitive("random_bits", {numbers, word(static_cast<int>(stream)), seed_});
  }

 private:
  NodePtr seed_;
  Shape shape_;
};

/// The highest `count` bits, as a number in [0, 1).
NodePtr fraction(const NodePtr& bits, int count, DType dtype) {
  const auto whole = cast(ufunc("right_shift", {bits, word(64 - count)}),
                          count < 32 ? DType::int32 : DType::int64);
  return ufunc("multiply", {cast(whole, dtype), number(std::ldexp(1.0, -count))});
}

NodePtr fraction(const NodePtr& bits, DType dtype) {
  return fraction(bits, dtype == DType::float32 ? 24 : 53, dtype);
}

DType float_dtype(const RandomOptions& options) {
  const auto dtype = options.dtype.value_or(DType::float64);
  if (dtype != DType::float32 && dtype != DType::float64)
    fail<ProgramError>("this distribution gives float32 or float64, not {}", to_string(dtype));
  return dtype;
}

/// Only a constant can be checked before the run.
void require_within(const NodePtr& parameter, std::string_view name, double most = INFINITY) {
  const auto* known = parameter ? parameter->as<Constant>() : nullptr;
  if (const double value = known ? ops::to_double(known->value) : 0; !(value >= 0 && value <= most))
    fail<ProgramError>("{} must be from 0 to {:g}, not {}", name, most, value);
}

/// A parameter that is not known yet is checked by the run. It may be null.
NodePtr checked(const NodePtr& parameter, Hazard::Kind kind, std::string problem) {
  if (!parameter || parameter->as<Constant>() != nullptr) return parameter;
  return with_hazard(make({Cast{}, {as_array(parameter)}, parameter->dtype, parameter->shape}),
                     hazard(kind, std::move(problem)));
}

/// Rounding may take a value as far as `high`, which then gives way to its neighbour.
NodePtr short_of(const NodePtr& x, const NodePtr& low, const NodePtr& high) {
  const auto last = primitive("next_toward", {high, low});
  const auto* from = low->as<Constant>();
  const auto* to = high->as<Constant>();
  if (from != nullptr && to != nullptr)
    return ops::to_double(from->value) <= ops::to_double(to->value) ? minimum(x, last)
                                                                    : maximum(x, last);
  return where(Term(low) <= high, minimum(x, last), maximum(x, last));
}

NodePtr stretched(NodePtr x, const NodePtr& offset, const NodePtr& scale) {
  if (scale) x = ufunc("multiply", {x, cast(scale, x->dtype)});
  return offset ? ufunc("add", {x, cast(offset, x->dtype)}) : x;
}

ops::Integer bound(const NodePtr& x) {
  const auto* known = x->as<Constant>();
  if (known == nullptr || !std::holds_alternative<ops::Integer>(known->value))
    fail<ProgramError>("the bounds of random.integers are single integers");
  return std::get<ops::Integer>(known->value);
}

}  // namespace

NodePtr uniform(const NodePtr& low, const NodePtr& high, const RandomOptions& options) {
  const auto dtype = float_dtype(options);
  const auto unit = fraction(Draw({low, high}, options).bits(Stream::uniform), dtype);
  const auto top = cast(high ? high : number(1.0), dtype);
  const auto bottom = low ? cast(low, dtype) : nullptr;
  for (const auto& end : {top, bottom}) {
    if (end && end->as<Constant>() != nullptr &&
        std::isinf(ops::to_double(end->as<Constant>()->value)))
      fail<ProgramError>("random.uniform needs finite bounds");
  }
  auto span = low ? ufunc("subtract", {top, bottom}) : high;
  if (top->as<Constant>() == nullptr || (low && bottom->as<Constant>() == nullptr))
    span =
        checked(span, Hazard::Kind::infinite, "random.uniform is given a bound that is infinite");
  const auto values = stretched(unit, low, span);
  // A fraction of high alone stays below it.
  return low ? short_of(values, bottom, top) : values;
}

/// By Box and Muller's transform. The radius has more bits than float32 holds, as the tails come
/// from its smallest fractions.
NodePtr normal(const NodePtr& loc, const NodePtr& scale, const RandomOptions& options) {
  const auto dtype = float_dtype(options);
  require_within(scale, "the standard deviation");
  const Draw draw({loc, scale}, options);
  const auto positive =
      ufunc("add", {fraction(draw.bits(Stream::radius), 63, dtype), number(0x1p-64)});
  const auto radius = ufunc("sqrt", {ufunc("multiply", {ufunc("log", {positive}), number(-2.0)})});
  const auto angle =
      ufunc("multiply", {fraction(draw.bits(Stream::angle), dtype), number(2 * std::numbers::pi)});
  return stretched(ufunc("multiply", {radius, ufunc("cos", {angle})}), loc,
                   checked(scale, Hazard::Kind::negative,
                           "a random array is given a scale or sigma that is negative"));
}

NodePtr lognormal(const NodePtr& mean, const NodePtr& sigma, const RandomOptions& options) {
  return ufunc("exp", {normal(mean, sigma, options)});
}

NodePtr poisson(const NodePtr& lam, const RandomOptions& options) {
  require_within(lam, "lam", ops::portable::largest_poisson_mean);
  const auto unit = fraction(Draw({lam}, options).bits(Stream::poisson), DType::float64);
  const auto dtype = options.dtype.value_or(DType::int64);
  if (dtype == DType::boolean) fail<ProgramError>("random.poisson gives counts, not bool");
  auto counts = primitive("random_poisson", {unit, cast(lam ? lam : number(1.0), DType::float64)});
  // The primitive gives -1 for a mean that is out of range.
  if (lam && lam->as<Constant>() == nullptr)
    counts = with_hazard(
        counts, hazard(Hazard::Kind::negative,
                       "random.poisson is given a lam that is negative, NaN or above 1e15"));
  return is_inexact(dtype) ? cast(counts, dtype) : truncated(counts, dtype);
}

NodePtr integers(const NodePtr& low, const NodePtr& high, const RandomOptions& options) {
  const auto dtype = options.dtype.value_or(DType::int64);
  const ops::Integer first = high ? bound(low) : 0;
  const ops::Integer last = bound(high ? high : low) - 1;
  if (first > last) fail<ProgramError>("random.integers needs low < high");
  if (!ops::fits(first, dtype) || !ops::fits(last, dtype) || is_inexact(dtype) ||
      (dtype == DType::boolean && (first < 0 || last > 1)))
    fail<ProgramError>("{} is no dtype for integers from {} to {}", to_string(dtype), first, last);
  auto values = Draw({}, options).bits(Stream::integers);
  // Arithmetic wraps here, so all 2**64 values have a count of zero.
  if (const auto count = static_cast<std::uint64_t>(last - first + 1); count != 0)
    values = primitive("random_below", {values, word(count)});
  return cast(stretched(values, first != 0 ? word(first) : nullptr, nullptr), dtype);
}

}  // namespace headrace::fn::random
