#include "functions/climate/packing.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "graph/inputs.hpp"
#include "graph/units.hpp"

namespace headrace::fn {
namespace {

/// Without those that would be about the stored numbers.
Attributes attributes_for(const Node& x) {
  auto attributes = description_of(x) ? Attributes(attributes_of(x)) : Attributes();
  std::erase_if(attributes, [](const auto& entry) {
    return entry.first.starts_with("valid_") ||
           std::ranges::count(packing_attributes, entry.first) != 0;
  });
  const auto [units, calendar] = units_of(x);
  if (!units.empty()) attributes.emplace("units", units);
  if (!calendar.empty()) attributes.emplace("calendar", calendar);
  return attributes;
}

}  // namespace

NodePtr packed(const NodePtr& x, DType dtype, Evaluator& evaluator) {
  if (kind_of(x->dtype) != Kind::floating || kind_of(dtype) != Kind::signed_integer ||
      width(dtype) > 4)
    fail<ProgramError>("floats can be packed as int8, int16 or int32, but not {} as {}",
                       to_string(x->dtype), to_string(dtype));
  auto values = as_array(x);
  std::vector<double> ends{0, 1};
  if (!evaluator.estimates() && element_count(x->shape) > 0) {
    if (is_costly(values)) values = with_axes_of(evaluator.store(values), *x);
    ends = evaluator.reals(
        stack({reduce("nanmin", values, {}), reduce("nanmax", values, {})}, {2}, DType::float64),
        "a range");
  }
  if (std::isinf(ends[0]) || std::isinf(ends[1]))
    fail<InputError>("an infinity cannot be packed; write where(isinf(x), nan, x)");
  if (std::isnan(ends[0])) ends = {0, 0};
  // Readers decode to the dtype of these two attributes.
  const auto decoded = width(dtype) < 4 && width(x->dtype) <= 4 ? DType::float32 : DType::float64;
  const auto rounded = [&](double value) {
    return decoded == DType::float32 ? static_cast<float>(value) : value;
  };
  const auto most = (std::int64_t{1} << (8 * width(dtype) - 1)) - 1;
  const auto offset = rounded(ends[0] / 2 + ends[1] / 2);
  auto scale = rounded(std::max(ends[1] - offset, offset - ends[0]) / static_cast<double>(most));
  if (scale == 0) scale = 1;

  const Term steps = ufunc("rint", {(Term(values).as(DType::float64) - offset) / scale});
  auto attributes = attributes_for(*x);
  attributes.emplace("scale_factor", Attribute(std::vector{scale}, {}, decoded));
  attributes.emplace("add_offset", Attribute(std::vector{offset}, {}, decoded));
  attributes.emplace("_FillValue", Attribute(Shape{-most - 1}, {}, dtype));
  return described_input(
      truncated(where(is_nan(steps), -most - 1, within(steps, -most, most)), dtype), attributes);
}

}  // namespace headrace::fn
