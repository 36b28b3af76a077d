#include "functions/imaging/columns.hpp"
#include "functions/portable/portable.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::portable::columns {
#include "functions/imaging/columns.inc"
constexpr std::string_view text =
#include "generated/columns.inc.text"
    ;
}  // namespace headrace::ops::portable::columns
// NOLINTEND(modernize-avoid-c-arrays)

namespace headrace::fn {

NodePtr convolve_columns(const NodePtr& x, const NodePtr& weights, std::size_t axis,
                         std::int64_t lead, std::int64_t count) {
  using ops::portable::f32, ops::portable::f64;
  const auto rank = x->shape.size();
  const auto taps = weights->shape[axis];
  const auto skipped = PortableKernel::most_axes - rank;
  ops::portable::columns::Settings given{word_of(skipped + axis), x->shape[axis], taps, lead, 0};
  Footprint lines{identity_ranges(rank)};
  lines.ranges[axis] = {axis, 1, static_cast<double>(lead - taps + 1), static_cast<double>(lead)};
  auto own = whole_footprint(weights->shape);
  for (std::size_t other = 0; other < rank; ++other) {
    if (other == axis || weights->shape[other] == 1) continue;
    own.ranges[other] = {other, 1};
    given.varying |= 1 << (skipped + other);
  }
  own.is_separate = true;
  auto domain = x->shape;
  domain[axis] = count;
  auto kernel = std::make_shared<PortableKernel>("convolve_columns",
                                                 x->dtype == DType::complex64
                                                     ? HR_PORTABLE(columns, convolve_columns<f32>)
                                                     : HR_PORTABLE(columns, convolve_columns<f64>),
                                                 given, domain, x->dtype);
  kernel->needs = {lines, own};
  kernel->team_extent[axis] = ops::portable::columns::TOGETHER;
  kernel->element_ns = 2 + 0.5 * static_cast<double>(taps);
  return PortableKernel::call(kernel, {x, weights});
}

}  // namespace headrace::fn
