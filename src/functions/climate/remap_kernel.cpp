#include <algorithm>
#include <cmath>

#include "functions/climate/kernels.hpp"
#include "functions/portable/portable.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::portable::remap {
#include "functions/climate/remap.inc"
constexpr std::string_view text =
#include "generated/remap.inc.text"
    ;
}  // namespace headrace::ops::portable::remap
// NOLINTEND(modernize-avoid-c-arrays)

namespace headrace::fn {
namespace {

/// A range along one axis of the input that holds all that its lists name, and moves evenly.
AxisRange range_of_lists(const WeightLists& lists, std::size_t axis, std::int64_t length) {
  AxisRange range{axis, static_cast<double>(length) / static_cast<double>(lists.count()), HUGE_VAL,
                  -HUGE_VAL};
  for (std::int64_t list = 0; list < lists.count(); ++list) {
    for (auto entry = lists.starts[list]; entry < lists.starts[list + 1]; ++entry) {
      const auto apart =
          static_cast<double>(lists.indices[entry]) - range.pace * static_cast<double>(list);
      range.low = std::min(range.low, apart - 0.5);
      range.high = std::max(range.high, apart + 0.5);
    }
  }
  return !lists.indices.empty() && range.spread() < static_cast<double>(length) / 2
             ? range
             : AxisRange::whole(length);
}

}  // namespace

NodePtr remapped(const NodePtr& x, const WeightLists& rows, const WeightLists& columns,
                 bool skips_nan) {
  using ops::portable::f32, ops::portable::f64;
  Shape table;
  auto first = rows.count() + columns.count() + 1;
  for (const auto* lists : {&rows, &columns}) {
    for (std::int64_t i = 0; i < lists->count(); ++i) table.push_back(first + lists->starts[i]);
    first += std::ssize(lists->indices);
  }
  table.push_back(first);
  std::vector<double> weights(table.size());
  for (const auto* lists : {&rows, &columns}) {
    table.insert(table.end(), lists->indices.begin(), lists->indices.end());
    weights.insert(weights.end(), lists->weights.begin(), lists->weights.end());
  }
  const auto last = x->shape.size() - 1;
  auto shape = x->shape;
  shape[last - 1] = rows.count();
  shape[last] = columns.count();
  auto kernel = std::make_shared<PortableKernel>(
      "remap",
      x->dtype == DType::float32 ? HR_PORTABLE(remap, remap<f32>) : HR_PORTABLE(remap, remap<f64>),
      ops::portable::remap::Settings{rows.count(), word_of(skips_nan)}, shape, x->dtype);
  const Shape length{std::ssize(table)};
  kernel->needs = {
      {identity_ranges(shape.size())}, whole_footprint(length), whole_footprint(length)};
  kernel->needs[0].ranges[last - 1] = range_of_lists(rows, last - 1, x->shape[last - 1]);
  kernel->needs[0].ranges[last] = range_of_lists(columns, last, x->shape[last]);
  kernel->element_ns = 4 + 1.2 * static_cast<double>(rows.indices.size() * columns.indices.size()) /
                               static_cast<double>(rows.count() * columns.count());
  return PortableKernel::call(kernel, {x, literal(table, length), literal(weights, length)});
}

}  // namespace headrace::fn
