#include "functions/selection/order.hpp"

#include "core/errors.hpp"
#include "functions/numpy/composite.hpp"
#include "functions/numpy/differences.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/selection/groups.hpp"
#include "functions/selection/indexing.hpp"
#include "functions/selection/keys.hpp"
#include "functions/selection/sort_kernel.hpp"

namespace headrace::fn {
namespace {

/// Integers that span no more than this are counted, not sorted.
constexpr std::uint64_t most_counted = 1 << 18;

template <class Work>
NodePtr along_lines(const NodePtr& x, std::optional<std::int64_t> axis, Work work) {
  const auto lines = axis ? moveaxis(x, {*axis}, {-1}) : reshape(as_array(x), {-1});
  auto result = work(lines);
  if (lines->labels) {
    auto axes = axes_of(*lines);
    axes.back() = axes.back().with({});
    result = with_labels(result, {std::move(axes), description_of(*result)});
  }
  return axis ? moveaxis(result, {-1}, {*axis}) : result;
}

void require_line(const NodePtr& x, std::string_view name) {
  if (x->shape.size() != 1)
    fail<ProgramError>("{} must have one axis, not the shape {}", name, to_string(x->shape));
}

Distinct by_counting(const NodePtr& keys, std::uint64_t least, std::int64_t span,
                     Evaluator& evaluator) {
  const auto first = constant(ops::Integer{least}, DType::uint64);
  const Term offset = reinterpret(broadcast(first, {1}), DType::int64);
  auto counts = count_labels(Term(reinterpret(cast(keys, DType::uint64), DType::int64)) - offset,
                             span, nullptr);
  if (!evaluator.estimates()) counts = evaluator.store(counts);
  const NodePtr present = Term(counts) > 0;
  return {compress(Term(iota(span)) + offset, present, evaluator),
          compress(counts, present, evaluator)};
}

Distinct by_sorting(const NodePtr& keys, Evaluator& evaluator) {
  auto sorted = sort_keys(keys);
  if (!evaluator.estimates()) sorted = evaluator.store(sorted);
  const auto changes =
      ufunc("not_equal", {index(sorted, {Slice{1}}), index(sorted, {Slice{0, -1}})});
  const auto firsts = concatenate({full({1}, number(true), {}), changes}, 0);
  return {compress(sorted, firsts, evaluator),
          diff(flatnonzero(firsts, evaluator), 1, 0, nullptr, whole_number(keys->shape[0]))};
}

}  // namespace

NodePtr sort_keys(const NodePtr& keys) {
  if (element_count(keys->shape) == 0 || keys->shape.back() == 1) return keys;
  const auto wide = width(keys->dtype) < 4 ? cast(keys, DType::uint32) : keys;
  return cast(sort_runs(wide, keys->shape.back()), keys->dtype);
}

NodePtr sort(const NodePtr& x, std::optional<std::int64_t> axis) {
  return along_lines(x, axis, [](const NodePtr& lines) {
    const auto sorted = from_keys(sort_keys(to_keys(lines)), lines->dtype);
    return lines->labels ? with_labels(sorted, *lines->labels) : sorted;
  });
}

/// Each key gets its index as its lower half.
NodePtr argsort(const NodePtr& x, std::optional<std::int64_t> axis) {
  return along_lines(x, axis, [](const NodePtr& lines) -> NodePtr {
    const Term keys = to_comparable_keys(lines);
    const auto length = lines->shape.back();
    const Term position = iota(length);
    for (const auto dtype : {DType::uint32, DType::uint64}) {
      const auto spare = 8 * (width(dtype) - width(keys->dtype));
      if (spare <= 0 || length > std::int64_t{1} << spare) continue;
      const Term sorted = sort_keys((keys.as(dtype) << spare) | position.as(dtype));
      return (sorted & ((std::int64_t{1} << spare) - 1)).as(DType::int64);
    }
    const auto sorted = sort_keys(complex_of(reinterpret(position, DType::float64),
                                             reinterpret(keys.as(DType::uint64), DType::float64)));
    return reinterpret(ufunc("real", {sorted}), DType::int64);
  });
}

NodePtr searchsorted(const NodePtr& sorted, const NodePtr& values, Side side) {
  require_line(sorted, "the array that is searched");
  if (sorted->shape[0] == 0) return full(values->shape, whole_number(0), {});
  const auto dtype = common_dtype({sorted, as_array(values)});
  const auto keys = to_comparable_keys(cast(values, dtype));
  return make({.operation = Search{side == Side::right},
               .arguments = {to_comparable_keys(cast(sorted, dtype)), keys},
               .dtype = DType::int64,
               .shape = values->shape,
               .labels = merged_labels({keys})});
}

Distinct unique(const NodePtr& x, Evaluator& evaluator) {
  const auto flat = reshape(as_array(x), {-1});
  const auto keys = to_comparable_keys(flat);
  if (flat->shape[0] == 0) return {flat, iota(0)};
  std::uint64_t least = 0;
  std::uint64_t span = width(keys->dtype) <= 2 ? std::uint64_t{1} << 8 * width(keys->dtype) : 0;
  if (span == 0 && is_integer(x->dtype) && !evaluator.estimates()) {
    const auto ends = evaluator.integers(
        stack({reduce("min", keys, {}), reduce("max", keys, {})}, {2}, DType::uint64));
    least = ends[0];
    span = ends[1] - least + 1;
  }
  const auto found = span > 0 && span <= most_counted
                         ? by_counting(keys, least, static_cast<std::int64_t>(span), evaluator)
                         : by_sorting(keys, evaluator);
  return {from_keys(found.values, x->dtype), found.counts};
}

NodePtr digitize(const NodePtr& x, const NodePtr& bins, Side closed) {
  require_line(bins, "bins");
  const auto side = closed == Side::right ? Side::left : Side::right;
  if (bins->shape[0] < 2) return searchsorted(bins, x, side);
  const auto [earlier, later] =
      std::pair<Term, Term>(index(bins, {Slice{0, -1}}), index(bins, {Slice{1}}));
  const auto falls = Term(index(bins, {-1})) < index(bins, {0});
  const auto checked = guarded(bins, where(falls, later > earlier, later < earlier),
                               "digitize's bins must rise throughout, or fall throughout");
  const Term place = searchsorted(where(falls, flip(checked, 0), checked), x, side);
  return where(falls, bins->shape[0] - place, place);
}

NodePtr interp(const NodePtr& x, const NodePtr& xp, const NodePtr& fp, const NodePtr& left,
               const NodePtr& right) {
  require_line(xp, "xp");
  const auto count = xp->shape[0];
  if (fp->shape != xp->shape || count == 0)
    fail<ProgramError>("xp and fp must be of one length, and not empty, but are {} and {}",
                       to_string(xp->shape), to_string(fp->shape));
  const Term at = cast(x, DType::float64);
  auto points = cast(xp, DType::float64);
  const auto values = cast(fp, is_complex(fp->dtype) ? DType::complex128 : DType::float64);
  Term result = index(values, {-1});
  if (count > 1) {
    const Term gaps = diff(points, 1, 0);
    points = guarded(points, gaps < 0, "interp's xp must not fall");
    const auto segment = within(Term(searchsorted(points, at, Side::right)) - 1, 0, count - 2);
    const Term slope = look_up(Term(diff(values, 1, 0)) / gaps, segment);
    const auto [start, base] =
        std::pair<Term, Term>(look_up(points, segment), look_up(values, segment));
    const auto [stop, top] =
        std::pair<Term, Term>(look_up(points, segment + 1), look_up(values, segment + 1));
    // Beside an infinity, the segment's other end may give an answer.
    const auto forth = slope * (at - start) + base;
    const auto back = slope * (at - stop) + top;
    const auto line =
        where(~is_nan(forth), forth, where(is_nan(back) & equal(base, top), base, back));
    result = where(at >= index(points, {-1}), result, where(equal(at, start), base, line));
  }
  const auto end = [&](const NodePtr& given, std::int64_t which) {
    return given ? cast(given, values->dtype) : index(values, {which});
  };
  return where(at < index(points, {0}), end(left, 0),
               where(at > index(points, {-1}), end(right, -1), result));
}

}  // namespace headrace::fn
