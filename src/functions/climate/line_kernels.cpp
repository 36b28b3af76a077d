#include "functions/climate/kernels.hpp"
#include "functions/portable/portable.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::portable::rolling {
#include "functions/climate/rolling.inc"
constexpr std::string_view text =
#include "generated/rolling.inc.text"
    ;
}  // namespace headrace::ops::portable::rolling
namespace headrace::ops::portable::runs {
#include "functions/climate/runs.inc"
constexpr std::string_view text =
#include "generated/runs.inc.text"
    ;
}  // namespace headrace::ops::portable::runs
namespace headrace::ops::portable::ranks {
#include "functions/climate/ranks.inc"
constexpr std::string_view text =
#include "generated/ranks.inc.text"
    ;
}  // namespace headrace::ops::portable::ranks
// NOLINTEND(modernize-avoid-c-arrays)

namespace headrace::fn {
namespace {

using ops::portable::f32, ops::portable::f64, ops::portable::i64;
using ops::portable::u8, ops::portable::u16, ops::portable::u32, ops::portable::u64;

/// The number that a kernel knows an axis by.
std::int64_t from_end(std::size_t axis, const Shape& shape) {
  return word_of(PortableKernel::most_axes - shape.size() + axis);
}

/// A job has so much of each of its lines along an axis.
void work_on_lines(PortableKernel& kernel, std::size_t axis, std::int64_t length) {
  kernel.team_extent[axis] = length;
  if (axis + 1 == kernel.shape.size()) kernel.thread_extent = kernel.team_extent;
}

}  // namespace

NodePtr rolling_statistic(std::string_view name, const NodePtr& x, const RollingWindow& window) {
  constexpr std::int64_t stride = ops::portable::rolling::STRIDE;
  const ops::portable::rolling::Settings given{from_end(window.axis, x->shape),
                                               x->shape[window.axis],
                                               window.length,
                                               window.ahead,
                                               static_cast<double>(window.least),
                                               name == "max" ? -1.0 : 1.0,
                                               window.ddof,
                                               word_of(name == "mean" || name == "std")};
  const std::array codes{
      HR_PORTABLE(rolling, rolling<f32, 0>), HR_PORTABLE(rolling, rolling<f32, 1>),
      HR_PORTABLE(rolling, rolling<f32, 2>), HR_PORTABLE(rolling, rolling<f64, 0>),
      HR_PORTABLE(rolling, rolling<f64, 1>), HR_PORTABLE(rolling, rolling<f64, 2>)};
  const auto kind = name == "var" || name == "std" ? 2 : name == "min" || name == "max" ? 1 : 0;
  auto kernel = std::make_shared<PortableKernel>(
      "rolling", codes.at(kind + (x->dtype == DType::float32 ? 0 : 3)), given, x->shape, x->dtype);
  kernel->needs = {{identity_ranges(x->shape.size())}};
  kernel->needs[0].ranges[window.axis] = {window.axis, 1,
                                          static_cast<double>(window.ahead + 1 - window.length),
                                          static_cast<double>(window.ahead)};
  const auto together = std::min(window.length, stride * stride);
  work_on_lines(*kernel, window.axis, together);
  const auto reach = static_cast<double>(std::min(window.length, x->shape[window.axis]));
  kernel->element_ns =
      (3 + reach / static_cast<double>(together)) * (window.axis + 1 == x->shape.size() ? 3 : 0.4);
  return PortableKernel::call(kernel, {x});
}

NodePtr every_window(const NodePtr& x, std::size_t axis, std::int64_t length) {
  auto shape = x->shape;
  shape[axis] -= length - 1;
  shape.push_back(length);
  const std::array codes{HR_PORTABLE(rolling, windows<u8>), HR_PORTABLE(rolling, windows<u16>),
                         HR_PORTABLE(rolling, windows<u32>), HR_PORTABLE(rolling, windows<u64>)};
  const ops::portable::rolling::Settings given{from_end(axis, shape), 0, length, 0, 0, 0, 0, 0};
  auto kernel = std::make_shared<PortableKernel>(
      "windows", codes.at(std::countr_zero(item_bytes(x->dtype))), given, shape, x->dtype);
  kernel->needs = {{identity_ranges(shape.size())}};
  kernel->needs[0].ranges[axis].high = static_cast<double>(length - 1);
  kernel->needs[0].ranges.back() = AxisRange::whole(1);
  kernel->element_ns = 1 + 10 / static_cast<double>(length);
  kernel->is_cheap_to_repeat = true;
  return PortableKernel::call(kernel, {expand_dims(x, {-1})});
}

NodePtr carried_on(const NodePtr& x, std::size_t axis) {
  const bool counts = x->dtype == DType::boolean;
  auto kernel = std::make_shared<PortableKernel>(
      counts ? "run_length" : "ffill",
      counts                       ? HR_PORTABLE(runs, carry_on<u8, i64>)
      : x->dtype == DType::float32 ? HR_PORTABLE(runs, carry_on<f32, f32>)
                                   : HR_PORTABLE(runs, carry_on<f64, f64>),
      ops::portable::runs::Settings{from_end(axis, x->shape)}, x->shape,
      counts ? DType::int64 : x->dtype);
  kernel->needs = {{identity_ranges(x->shape.size())}};
  kernel->carry = {axis};
  work_on_lines(*kernel, axis, x->shape[axis]);
  kernel->element_ns = axis + 1 == x->shape.size() ? 2 : 0.7;
  return PortableKernel::call(kernel, {x});
}

NodePtr selected_ranks(const NodePtr& keys, const NodePtr& shares, std::int64_t window) {
  auto shape = keys->shape;
  shape[0] -= window - 1;
  shape[1] = 2 * shares->shape[0] + 1;
  const ops::portable::ranks::Settings given{from_end(0, shape), window, keys->shape[1],
                                             shares->shape[0]};
  auto kernel = std::make_shared<PortableKernel>("select_ranks",
                                                 keys->dtype == DType::uint32
                                                     ? HR_PORTABLE(ranks, select_ranks<u32>)
                                                     : HR_PORTABLE(ranks, select_ranks<u64>),
                                                 given, shape, keys->dtype);
  kernel->needs = {{identity_ranges(shape.size())}, whole_footprint(shares->shape)};
  kernel->needs[0].ranges[0].high = static_cast<double>(window - 1);
  kernel->needs[0].ranges[1] = AxisRange::whole(keys->shape[1]);
  kernel->whole_axes.set(1);
  work_on_lines(*kernel, 1, shape[1]);
  kernel->element_ns = static_cast<double>(window * keys->shape[1] * width(keys->dtype)) *
                       (shape.size() == 2 ? 2 : 0.3);
  return PortableKernel::call(kernel, {keys, shares});
}

}  // namespace headrace::fn
