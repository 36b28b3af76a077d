#include "graph/build/creation.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/build/operators.hpp"
#include "graph/build/views.hpp"
#include "ops/promotion.hpp"

namespace headrace::graph {
namespace {

const ops::Scalar& known(const NodePtr& x) { return std::get<Constant>(x->operation).value; }

/// A column of `count` indices that broadcasts against arrays of this rank.
NodePtr column(std::int64_t count, std::size_t rank) {
  Shape shape(rank + 1, 1);
  shape[0] = count;
  return reshape(iota(count), shape);
}

/// Chooses by `position` among items[first] up to items[last], through a balanced tree.
NodePtr choose(const NodePtr& position, const std::vector<NodePtr>& items, std::int64_t first,
               std::int64_t last, DType dtype) {
  if (first == last) return cast(items[first], dtype);
  const auto middle = (first + last) / 2;
  return ufunc("where", {ufunc("less_equal", {position, whole_number(middle)}),
                         choose(position, items, first, middle, dtype),
                         choose(position, items, middle + 1, last, dtype)});
}

}  // namespace

NodePtr iota(std::int64_t count) { return make({Iota{}, {}, DType::int64, {count}}); }

std::optional<std::vector<ops::Scalar>> known_values(const NodePtr& node) {
  if (node->as<Constant>() != nullptr) return std::vector{known(node)};
  const auto* spelt = node->as<Literal>();
  if (spelt == nullptr) return std::nullopt;
  std::vector<ops::Scalar> values;
  for (std::int64_t at = 0; at < std::ssize(*spelt->bytes); at += width(node->dtype))
    values.push_back(ops::decode(spelt->bytes->data() + at, node->dtype));
  return values;
}

NodePtr full(const Shape& shape, const NodePtr& value, std::optional<DType> dtype) {
  return broadcast(cast(value, dtype.value_or(value->dtype)), shape);
}

NodePtr arange(const NodePtr& start, const NodePtr& stop, const NodePtr& step,
               std::optional<DType> dtype) {
  DType natural = DType::int64;
  for (const auto& x : {start, stop, step}) {
    if (x->as<Constant>() == nullptr || is_complex(x->dtype)) {
      fail<ProgramError>("arange takes single real numbers");
    }
    natural = ops::promote(natural, x->dtype);
  }
  if (ops::to_double(known(step)) == 0) fail<ProgramError>("arange's step cannot be zero");
  const DType type = dtype.value_or(natural);
  const auto [from, to, by] =
      std::tuple(number(known(start)), number(known(stop)), number(known(step)));
  const auto length = operate("negative", {operate(is_inexact(natural) ? "divide" : "floor_divide",
                                                   {operate("subtract", {from, to}), by})});
  const double estimate = std::ceil(ops::to_double(known(length)));
  if (!(estimate < 0x1p56)) fail<ProgramError>("arange cannot make {} elements", estimate);
  const auto count = static_cast<std::int64_t>(std::max(estimate, 0.0));
  if (count < 2) return full({count}, count == 0 ? whole_number(0) : from, type);

  // NumPy rounds the first two elements to the dtype and steps by their difference.
  const DType work = !is_inexact(type)        ? DType::int64
                     : type == DType::float16 ? DType::float32
                                              : type;
  const auto first = cast(cast(from, type), work);
  const auto second = cast(cast(operate("add", {from, by}), type), work);
  auto values = cast(iota(count), work);
  if (ops::to_double(known(first)) != 0 || ops::to_double(known(second)) != 1) {
    values = ufunc("add", {first, ufunc("multiply", {values, ufunc("subtract", {second, first})})});
  }
  return cast(values, type);
}

NodePtr linspace(const NodePtr& start, const NodePtr& stop, std::int64_t count,
                 const LinspaceOptions& options) {
  if (count < 0) fail<ProgramError>("linspace cannot make {} elements", count);
  return linspace_at(column(count, broadcast_shapes({start, stop}).size()), start, stop, count,
                     options);
}

NodePtr linspace_at(const NodePtr& position, const NodePtr& start, const NodePtr& stop,
                    std::int64_t count, const LinspaceOptions& options) {
  const DType work = common_dtype({start, stop, number(0.0)});
  const auto [first, last] = std::pair(cast(start, work), cast(stop, work));
  const auto steps = std::max<std::int64_t>(1, options.endpoint ? count - 1 : count);
  const auto step = ufunc("divide", {ufunc("subtract", {last, first}), whole_number(steps)});

  auto values = ufunc("add", {ufunc("multiply", {cast(position, work), step}), first});
  if (options.endpoint && count > 1) {
    values = ufunc("where", {ufunc("equal", {position, whole_number(steps)}), last, values});
  }
  const DType type = options.dtype.value_or(work);
  return cast(is_integer(type) ? ufunc("floor", {values}) : values, type);
}

NodePtr stack(const std::vector<NodePtr>& items, const Shape& leading, std::optional<DType> dtype) {
  if (items.empty()) return full(leading, number(0.0), dtype);
  DType natural = DType::boolean;
  for (const auto& item : items) {
    if (item->shape != items[0]->shape) {
      fail<ProgramError>("an array cannot be made of items of shapes {} and {}",
                         to_string(items[0]->shape), to_string(item->shape));
    }
    natural = ops::promote(natural, item->dtype);
  }
  const DType type = dtype.value_or(natural);
  if (std::ranges::all_of(items, [](const NodePtr& item) { return item->as<Constant>(); })) {
    auto bytes = std::make_shared<std::vector<std::byte>>();
    for (const auto& item : items) {
      const auto encoded = ops::encode(known(cast(item, type)), type);
      bytes->insert(bytes->end(), encoded.begin(), encoded.begin() + width(type));
    }
    return make({Literal{std::move(bytes)}, {}, type, leading});
  }
  const auto count = std::ssize(items);
  const auto& inner = items[0]->shape;
  Shape flat = inner;
  flat.insert(flat.begin(), count);
  Shape shape = leading;
  shape.insert(shape.end(), inner.begin(), inner.end());
  return reshape(broadcast(choose(column(count, inner.size()), items, 0, count - 1, type), flat),
                 shape);
}

}  // namespace headrace::graph
