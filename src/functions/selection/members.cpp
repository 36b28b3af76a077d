#include "functions/selection/members.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "functions/numpy/layout.hpp"
#include "functions/selection/indexing.hpp"

namespace headrace::fn {
namespace {

constexpr std::int64_t most_listed = 1 << 21;
/// With fewer, the states of all groups are about as fast, since they stay in a cache.
constexpr std::int64_t least_results = 1 << 22;
constexpr std::int64_t least_row_bytes = 16 * KiB;

/// Whether it is elementwise work on inputs, of which a row can be read without its neighbours.
bool has_separate_rows(const NodePtr& x, std::size_t axis) {
  return std::ranges::all_of(in_dependency_order({x}), [&](const NodePtr& node) {
    if (element_count(node->shape) < element_count(x->shape) / x->shape[axis] * 2) return true;
    const auto* input = node->as<Input>();
    if (input == nullptr) return node->is_fusible();
    const auto& chunks = input->source->layout().chunks;
    return axis == 0 && (chunks.empty() || chunks[0] == 1);
  });
}

}  // namespace

NodePtr as_rows(const NodePtr& x, AxisSet labelled) {
  Shape order(x->shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int64_t axis) { return !labelled[axis]; });
  const auto rows = transpose(without_labels(x), order);
  Shape shape(rows->shape.begin() + static_cast<std::ptrdiff_t>(labelled.count()),
              rows->shape.end());
  shape.insert(shape.begin(), element_count(restrict_to(x->shape, labelled)));
  return reshape(rows, shape);
}

std::optional<Members> members_of(const Grouping& grouping, const Shape& wanted,
                                  Evaluator& evaluator) {
  const auto count = element_count(grouping.labels->shape);
  const auto is_masked = [](const NodePtr& each) { return each->as<Pack>() != nullptr; };
  if (std::max(count, grouping.size) > most_listed || element_count(grouping.values->shape) == 0 ||
      (evaluator.estimates() &&
       std::ranges::any_of(in_dependency_order({grouping.labels}), is_masked)))
    return std::nullopt;
  const auto labels = evaluator.integers(as_rows(grouping.labels, grouping.axes));
  std::vector<Shape> lists(grouping.size + 1);
  for (std::int64_t i = 0; i < count; ++i) {
    if (labels[i] >= 0) lists.at(labels[i] + 1).push_back(i);
  }
  Shape counts;
  for (const auto label : wanted) counts.push_back(std::ssize(lists[label + 1]));
  const auto most = counts.empty() ? 0 : std::ranges::max(counts);
  if (most == 0 || most * (grouping.size - 2) > 2 * count) return std::nullopt;
  Shape indices;
  for (const auto label : wanted) {
    const auto end = indices.size() + most;
    indices.insert(indices.end(), lists[label + 1].begin(), lists[label + 1].end());
    // A place that is left over repeats the row before it, which has just been read.
    indices.resize(end, indices.empty() ? 0 : indices.back());
  }
  const auto rows = as_rows(grouping.values, grouping.axes);
  auto shape = rows->shape;
  shape[0] = most;
  shape.insert(shape.begin(), std::ssize(wanted));
  const Term taken =
      reshape(take_unchecked(rows, literal(indices, {std::ssize(indices)}), 0), shape);
  const auto is_member = Term(along_axis(iota(most), 1, shape.size())) <
                         along_axis(literal(counts, {shape[0]}), 0, shape.size());
  return Members{where(is_member, taken, NAN), std::move(counts)};
}

NodePtr statistic_of_members(std::string_view name, const Grouping& grouping, bool skips_nan,
                             Evaluator& evaluator) {
  const auto& x = grouping.values;
  const auto row = element_count(restrict_to(x->shape, ~grouping.axes));
  if (kind_of(x->dtype) != Kind::floating || grouping.axes.count() > 1 ||
      element_count(x->shape) == 0 || row * width(x->dtype) < least_row_bytes ||
      grouping.size < least_results / row || (name == "count" && !skips_nan) ||
      !has_separate_rows(x, grouping.first_axis()))
    return nullptr;
  if (grouping.size > most_listed) return nullptr;
  Shape labels(grouping.size);
  std::iota(labels.begin(), labels.end(), 0);
  const auto members = members_of(grouping, labels, evaluator);
  if (!members) return nullptr;
  const Term count = reduce("count_nonzero", ~is_nan(members->values), {1});
  if (name == "count") return count;
  const Term result = reduce(fmt::format("nan{}", name), members->values, {1});
  const auto all = along_axis(literal(members->counts, {grouping.size}), 0, result->shape.size());
  return skips_nan ? result : where(count < all, NAN, result);
}

}  // namespace headrace::fn
