#include "functions/selection/subscript.hpp"

#include <algorithm>
#include <numeric>

#include "core/errors.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/numpy/scan.hpp"
#include "functions/selection/dates.hpp"
#include "functions/selection/groups.hpp"
#include "functions/selection/indexing.hpp"
#include "graph/alignment.hpp"
#include "graph/inputs.hpp"

namespace headrace::fn {
namespace {

template <class T>
const T* basic(const Subscript& item) {
  return std::get_if<T>(std::get_if<Index>(&item));
}

bool is_mask(const NodePtr& array) { return array->dtype == DType::boolean; }

/// How many of the array's axes an item stands for.
std::size_t axes_used(const Subscript& item) {
  if (const auto* array = std::get_if<NodePtr>(&item))
    return is_mask(*array) ? (*array)->shape.size() : 1;
  return basic<Slice>(item) != nullptr || basic<std::int64_t>(item) != nullptr ? 1 : 0;
}

/// A subscript, as slices that leave whole the axes that arrays then index.
struct Parsed {
  struct Fancy {
    NodePtr array;
    std::size_t axis;         ///< The first that it indexes, of x.
    std::size_t sliced_axis;  ///< The same, of what the slices leave.
  };

  Parsed(const NodePtr& x, const std::vector<Subscript>& items) {
    const auto& shape = x->shape;
    std::size_t used = 0;
    for (const auto& item : items) used += axes_used(item);
    const auto is_ellipsis = [](const Subscript& item) { return basic<Ellipsis>(item) != nullptr; };
    check_indices(used, std::ranges::count_if(items, is_ellipsis), shape);
    std::size_t axis = 0;
    std::size_t sliced = 0;
    int stretches = 0;
    bool in_stretch = false;
    for (const auto& item : items) {
      const auto* array = std::get_if<NodePtr>(&item);
      const bool is_number = basic<std::int64_t>(item) != nullptr;
      // Beside arrays, a number counts as one.
      const bool advanced = array != nullptr || is_number;
      if (advanced && !in_stretch) ++stretches;
      in_stretch = advanced;
      const auto count = is_ellipsis(item) ? shape.size() - used : axes_used(item);
      if (array != nullptr) add_array(*array, x, axis, sliced);
      if (array != nullptr || is_ellipsis(item)) {
        slices.insert(slices.end(), count, Slice{});
      } else {
        slices.push_back(std::get<Index>(item));
      }
      axis += count;
      sliced += is_number ? 0 : basic<NewAxis>(item) != nullptr ? 1 : count;
    }
    slices.insert(slices.end(), shape.size() - axis, Slice{});
    to_front = stretches > 1;
  }

  void add_array(const NodePtr& array, const NodePtr& x, std::size_t axis, std::size_t sliced) {
    const auto& shape = x->shape;
    if (is_mask(array) && (array->shape.empty() ||
                           !std::equal(array->shape.begin(), array->shape.end(), &shape[axis])))
      fail<ProgramError>("a mask of shape {} does not suit an array of {}, from axis {}",
                         to_string(array->shape), to_string(shape), axis);
    for (std::size_t i = 0; is_mask(array) && i < array->shape.size(); ++i)
      require_agreement({x, axis + i}, {array, i});
    arrays.push_back({array, axis, sliced});
  }

  std::vector<Index> slices;
  std::vector<Fancy> arrays;
  bool to_front = false;  ///< Whether the arrays' axes come first in the result, being apart.
};

Shape numbers_from(std::size_t first, std::size_t count) {
  Shape numbers(count);
  std::iota(numbers.begin(), numbers.end(), static_cast<std::int64_t>(first));
  return numbers;
}

/// With `count` axes from `first` on made one.
NodePtr merged(const NodePtr& x, std::size_t first, std::size_t count) {
  Shape shape = x->shape;
  const auto begin = shape.begin() + static_cast<std::ptrdiff_t>(first);
  *begin = std::accumulate(begin, begin + static_cast<std::ptrdiff_t>(count), std::int64_t{1},
                           std::multiplies<>());
  shape.erase(begin + 1, begin + static_cast<std::ptrdiff_t>(count));
  return reshape(x, shape);
}

/// Index arrays that each vary along axes of their own, as those of `ix_` do, can be applied in
/// turn, and then no index is made for each element. Null if they are not so, or if the first turn
/// would take far more than the last keeps.
NodePtr taken_in_turn(NodePtr x, std::size_t place, const std::vector<NodePtr>& indices) {
  std::vector<std::pair<double, std::size_t>> shares;  // That each keeps of its axis.
  std::size_t free_axes = SIZE_MAX;                    // Counted from the last.
  for (const auto& each : indices) {
    const auto& shape = each->shape;
    if (element_count(shape) == 0) return nullptr;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == 1) continue;
      if (shape.size() - axis > free_axes) return nullptr;
      free_axes = shape.size() - axis - 1;
    }
    shares.emplace_back(static_cast<double>(element_count(shape)) /
                            static_cast<double>(x->shape[place + shares.size()]),
                        shares.size());
  }
  std::ranges::sort(shares);
  double kept = 1;
  for (std::size_t i = 1; i < shares.size(); ++i) kept *= std::min(1.0, shares[i].first);
  if (kept * Take::random_read_elements < 1) return nullptr;
  for (const auto& [share, number] : shares)
    x = take_unchecked(x, reshape(indices[number], {-1}), place + number);
  return merged(x, place, indices.size());
}

/// A number that would be lost, as NaN is in integers, is refused as NumPy refuses it.
void require_assignable(const NodePtr& value, DType dtype) {
  const auto* known = value->as<Constant>();
  if (known == nullptr || !value->weak) return;
  const double real = ops::to_double(known->value);
  const bool lost =
      is_complex(value->dtype)
          ? !is_complex(dtype) && dtype != DType::boolean
          : is_integer(dtype) && is_inexact(value->dtype) &&
                !(std::abs(real) <= 0x1p64 && ops::fits(static_cast<ops::Integer>(real), dtype));
  if (lost)
    fail<ProgramError>("{} cannot hold {}; cast the array first", to_string(dtype),
                       ops::to_text(known->value));
}

/// An assignment, turned round: for each element of x, whether it changes, and to what.
class Assignment {
 public:
  Assignment(const NodePtr& x, const std::vector<Subscript>& items, Evaluator& evaluator)
      : x_(x), parsed_(x, items), evaluator_(evaluator) {
    if (parsed_.arrays.size() > 1)
      fail<ProgramError>(
          "an assignment can have only one array in its index; a mask, as in x[x > 0], may have "
          "any shape");
  }

  NodePtr of(const NodePtr& value) {
    const auto target = index(x_, parsed_.slices);
    const auto& sliced = target->shape;
    require_assignable(value, x_->dtype);
    if (parsed_.arrays.empty()) require_aligned({target, value});
    value_ = without_labels(
        narrowed(value, x_->dtype, "subtract", "give the array that is assigned to a wider dtype"));
    if (!parsed_.arrays.empty()) spread_over_array(parsed_.arrays[0], sliced);
    fit_value(sliced.size());
    broadcast(value_, sliced);
    if (element_count(sliced) == 0) return x_;
    std::vector<Index> restored;
    for (const auto& item : parsed_.slices) {
      restored.push_back(std::holds_alternative<Slice>(item)     ? Index(Slice{})
                         : std::holds_alternative<NewAxis>(item) ? Index(0)
                                                                 : NewAxis{});
    }
    value_ = index(value_, restored);
    std::vector<Progression> picked;
    for (const auto& item : parsed_.slices) {
      if (const auto* slice = std::get_if<Slice>(&item))
        picked.push_back(resolve(*slice, x_->shape[picked.size()]));
      if (const auto* at = std::get_if<std::int64_t>(&item))
        picked.push_back({*at < 0 ? *at + x_->shape[picked.size()] : *at, 1, 1});
    }
    if (const auto joined = laid_over(picked)) return with_axes_of(joined, *x_);
    for (std::size_t axis = 0; axis < picked.size(); ++axis) spread_over(axis, picked[axis]);
    const NodePtr result = where(changes_, value_, x_);
    return with_axes_of(result, *x_);
  }

 private:
  /// A choice for each element fuses with anything, but costs as much for one as for all. So a
  /// small box, and any after the first, is laid over the array instead. Null if it is no such
  /// case.
  NodePtr laid_over(const std::vector<Progression>& picked) const {
    Box box;
    for (const auto& each : picked) {
      if (each.count > 1 && each.step != 1) return nullptr;
      box.start.push_back(each.start);
      box.extent.push_back(each.count);
    }
    const auto* apply = x_->as<Apply>();
    const bool follows =
        is_overlaid(*x_) || (apply != nullptr && apply->function == ops::find_function("where"));
    if (!parsed_.arrays.empty() ||
        (!follows && element_count(box.extent) > element_count(x_->shape) / 8))
      return nullptr;
    return overlaid(x_, broadcast(value_, box.extent), box.start);
  }

  /// Gives the value this many axes, as broadcasting would.
  void fit_value(std::size_t rank) {
    auto shape = value_->shape;
    while (shape.size() > rank && shape[0] == 1) shape.erase(shape.begin());
    if (shape.size() > rank)
      fail<ProgramError>("a value of shape {} cannot be assigned to {} axes",
                         to_string(value_->shape), rank);
    shape.insert(shape.begin(), rank - shape.size(), 1);
    value_ = reshape(value_, shape);
  }

  void spread_over(std::size_t axis, const Progression& picked) {
    const auto length = x_->shape[axis];
    if (picked.count == length && picked.step == 1) return;
    const auto offset = Term(iota(length)) - picked.start;
    const auto turn = picked.step == 1 ? offset : floor_divide(offset, picked.step);
    auto inside = Term(reinterpret(turn, DType::uint64)) < picked.count;
    if (picked.step != 1) inside = inside & equal(turn * picked.step, offset);
    changes_ = changes_ & along_axis(inside, axis, x_->shape.size());
    if (value_->shape[axis] > 1)
      value_ = take_unchecked(value_, within(turn, 0, picked.count - 1), axis);
  }

  /// Leaves a value for the sliced array, and says which of its elements the array picks.
  void spread_over_array(const Parsed::Fancy& fancy, const Shape& sliced) {
    const auto& [array, axis, place] = fancy;
    const bool masks = is_mask(array);
    const Shape covered = masks ? array->shape : Shape{sliced[place]};
    const auto picking = masks ? 1 : array->shape.size();
    fit_value(sliced.size() - covered.size() + picking);
    if (parsed_.to_front)
      value_ = moveaxis(value_, numbers_from(0, picking), numbers_from(place, picking));
    auto shape = value_->shape;
    const auto first = shape.begin() + static_cast<std::ptrdiff_t>(place);
    const bool varies =
        element_count(Shape(first, first + static_cast<std::ptrdiff_t>(picking))) != 1;
    Term picked = array;
    Term source = 0;  // For each element that is picked, which of the values it gets.
    if (!masks) {
      // Of indices that repeat, the last wins.
      const auto indices = reshape(normal_indices(array, covered[0], axis), {-1});
      std::ranges::copy(array->shape, first);
      if (varies) value_ = broadcast(value_, shape);
      if (varies && sliced.size() == 1 && can_scatter(indices->shape[0]))
        return scatter(indices, axis);
      const Term order =
          varies ? Term(iota(indices->shape[0])) + 1 : Term(full(indices->shape, number(true), {}));
      const Term last = group_extreme("max", order, indices, covered[0]);
      picked = varies ? last > 0 : last;
      source = maximum(last, 1) - 1;
    } else if (varies) {
      const auto& counted = evaluator_.count(array);
      if (*first != counted.total && !evaluator_.estimates())
        fail<ProgramError>("{} values cannot be assigned where a mask is true {} times", *first,
                           counted.total);
      picked = reshape(counted.flat, covered);
      source =
          within(Term(cumsum(counted.flat, 0, {})) - 1, 0, std::max<std::int64_t>(*first - 1, 0));
    }
    shape.erase(first, first + static_cast<std::ptrdiff_t>(picking));
    const auto spread =
        varies && element_count(value_->shape) > 0 ? covered : Shape(covered.size(), 1);
    shape.insert(shape.begin() + static_cast<std::ptrdiff_t>(place), spread.begin(), spread.end());
    value_ = element_count(value_->shape) == 0
                 ? full(shape, whole_number(0), x_->dtype)
                 : reshape(varies ? take_unchecked(merged(value_, place, picking), source, place)
                                  : value_,
                           shape);
    Shape aligned(x_->shape.size(), 1);
    std::ranges::copy(covered, &aligned[axis]);
    changes_ = reshape(picked, aligned);
  }

  /// Values that may have wrapped must be fetched, so that only those which win are checked.
  bool can_scatter(std::int64_t count) const {
    return count > 0 && count < UINT32_MAX && width(x_->dtype) <= 8 && !is_complex(x_->dtype) &&
           std::ranges::none_of(in_dependency_order({value_}),
                                [](const NodePtr& node) { return node->hazard != nullptr; });
  }

  /// For single elements. Each half of a value's bits goes along with its place in the order, which
  /// spares a second trip at random to fetch the one that wins.
  void scatter(const NodePtr& indices, std::size_t axis) {
    const auto words = make_dtype(Kind::unsigned_integer, item_bytes(x_->dtype)).value();
    const auto values = reshape(value_, {-1});
    const auto bits = Term(is_mask(x_) ? values : reinterpret(values, words)).as(DType::uint64);
    const auto order = Term(reinterpret(Term(iota(indices->shape[0])) + 1, DType::uint64)) << 32;
    const auto last = [&](const Term& half) {
      return Term(group_extreme("max", order | half, indices, x_->shape[axis]));
    };
    const auto low = last(bits & UINT32_MAX);
    auto found = low & UINT32_MAX;
    if (width(words) == 8) found = found | (last(bits >> 32) << 32);
    value_ = is_mask(x_) ? cast(found, x_->dtype) : reinterpret(found.as(words), x_->dtype);
    changes_ = along_axis(low > 0, axis, x_->shape.size());
  }

  NodePtr x_;
  Parsed parsed_;
  Evaluator& evaluator_;
  NodePtr value_;
  Term changes_ = number(true);
};

}  // namespace

NodePtr normal_indices(const NodePtr& indices, std::int64_t length, std::size_t axis) {
  if (element_count(indices->shape) == 0) return cast(indices, DType::int64);
  if (!is_integer(indices->dtype))
    fail<ProgramError>("indices are integers, not {}{}", to_string(indices->dtype),
                       raw_hint({indices}));
  const auto message = fmt::format("is out of bounds for axis {} of length {}", axis, length);
  if (const auto known = known_values(indices)) {
    Shape normal;
    for (const auto& value : *known) {
      const auto at = std::get<ops::Integer>(value);
      if (at < -length || at >= length) fail<ProgramError>("index {} {}", at, message);
      normal.push_back(static_cast<std::int64_t>(at < 0 ? at + length : at));
    }
    return literal(normal, indices->shape);
  }
  if (length == 0) fail<ProgramError>("any index {}", message);
  const bool has_sign = kind_of(indices->dtype) == Kind::signed_integer;
  const Term wide = without_missing_dates(cast(indices, DType::int64));
  if (!has_sign && !ops::fits(length, indices->dtype)) return wide;
  const auto wrong = has_sign ? (wide < -length) | (wide >= length) : Term(indices) >= length;
  return guarded(within(has_sign ? where(wide < 0, wide + length, wide) : wide, 0, length - 1),
                 wrong, "an index " + message);
}

NodePtr subscript(const NodePtr& x, const std::vector<Subscript>& items, Evaluator& evaluator) {
  const Parsed parsed(x, items);
  auto sliced = index(as_array(x), parsed.slices);
  if (parsed.arrays.empty()) return sliced;
  const auto& first = parsed.arrays[0];
  const auto place = parsed.to_front ? 0 : first.sliced_axis;
  Shape axes;
  for (const auto& fancy : parsed.arrays) {
    for (const auto axis : numbers_from(fancy.sliced_axis, axes_used(fancy.array)))
      axes.push_back(axis);
  }
  sliced = moveaxis(sliced, axes, numbers_from(place, axes.size()));
  if (parsed.arrays.size() == 1 && !is_mask(first.array) && place == first.axis)
    return take(sliced, first.array, place);
  if (parsed.arrays.size() == 1 && is_mask(first.array) && place == 0)
    return compress(sliced, first.array, evaluator);
  NodePtr flat;
  std::vector<NodePtr> indices;
  for (const auto& [array, axis, unused] : parsed.arrays) {
    const auto length = is_mask(array) ? element_count(array->shape) : x->shape[axis];
    const auto own =
        is_mask(array) ? flatnonzero(array, evaluator) : normal_indices(array, length, axis);
    flat = flat ? NodePtr(Term(flat) * length + own) : own;
    indices.push_back(own);
  }
  const auto rows = merged(sliced, place, axes.size());
  auto shape = rows->shape;
  shape.insert(shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(place)), flat->shape.begin(),
               flat->shape.end());
  auto taken = indices.size() > 1 && indices.size() == axes.size()
                   ? taken_in_turn(sliced, place, indices)
                   : nullptr;
  if (!taken) taken = take_unchecked(rows, reshape(flat, {-1}), place);
  return reshape(is_mask(first.array) ? taken : by_position(taken, place), shape);
}

NodePtr assigned(const NodePtr& x, const std::vector<Subscript>& items, const NodePtr& value,
                 Evaluator& evaluator) {
  return Assignment(as_array(x), items, evaluator).of(value);
}

}  // namespace headrace::fn
