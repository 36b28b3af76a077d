#include "graph/build/join.hpp"

#include "core/errors.hpp"
#include "graph/alignment.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/inputs.hpp"
#include "graph/kernel.hpp"
#include "graph/units.hpp"
#include "ops/promotion.hpp"

namespace headrace::graph {
namespace {

/// Attributes and coordinates last only if the parts all come from one array. Those of two might be
/// in different units.
LabelsPtr joined_labels(const std::vector<NodePtr>& parts, std::size_t axis, DType dtype) {
  const auto merged = merged_labels(parts);
  Labels labels{merged ? merged->axes : std::vector<Axis>(parts[0]->shape.size()),
                description_of(*parts[0]),
                {},
                shared_units(parts),
                merged ? merged->scalars : Scalars()};
  const auto place = axes_of(*parts[0])[axis].place;
  std::vector<NodePtr> coordinates;
  std::vector<NodePtr> indices;
  bool by_position = false;
  for (const auto& part : parts) {
    if (description_of(*part) != labels.description || part->dtype != dtype)
      labels.description = nullptr;
    const auto own = axes_of(*part)[axis];
    by_position |= own.by_position;
    if (place.input && own.place.input == place.input && own.place.axis == place.axis)
      indices.push_back(own.place.indices);
    if (own.coordinate &&
        (coordinates.empty() || description_of(*own.coordinate) == description_of(*coordinates[0])))
      coordinates.push_back(own.coordinate);
  }
  auto& joined = labels.axes[axis];
  joined = joined.with(coordinates.size() == parts.size() ? concatenate(coordinates, 0) : nullptr);
  joined.by_position = by_position;
  if (indices.size() == parts.size())
    joined.place = {place.input, place.axis, concatenate(indices, 0), place.compute};
  return merged || labels.description || !labels.units.units.empty()
             ? std::make_shared<const Labels>(std::move(labels))
             : nullptr;
}

/// Of an overlaid array: its first part, and those others whose boxes pass a test.
template <class Test>
Node with_parts(const Node& x, Test is_kept) {
  const auto& starts = x.as<Join>()->starts;
  Node node{Join{{starts[0]}, true}, {x.arguments[0]}, x.dtype, x.shape};
  for (std::size_t i = 1; i < starts.size(); ++i) {
    if (!is_kept(Box{starts[i], x.arguments[i]->shape})) continue;
    std::get<Join>(node.operation).starts.push_back(starts[i]);
    node.arguments.push_back(x.arguments[i]);
  }
  return node;
}

}  // namespace

bool is_overlaid(const Node& x) { return x.as<Join>() != nullptr && x.as<Join>()->overlaps; }

NodePtr overlaid(const NodePtr& x, const NodePtr& part, const Shape& start) {
  // Each assignment copies the list of parts.
  constexpr std::size_t most_parts = 256;
  if (part->shape == x->shape) return without_labels(part);
  const Box covered{start, part->shape};
  Node node{Join{{Shape(start.size())}, true}, {without_labels(x)}, x->dtype, x->shape};
  if (is_overlaid(*x) && x->arguments.size() < most_parts)
    node = with_parts(*x, [&](const Box& box) { return intersection(box, covered) != box; });
  std::get<Join>(node.operation).starts.push_back(start);
  node.arguments.push_back(without_labels(part));
  return make(std::move(node));
}

NodePtr thinly_selected(const NodePtr& slice) {
  const auto* select = slice->as<Select>();
  if (select == nullptr || element_count(slice->shape) == 0 || !is_overlaid(*slice->arguments[0]))
    return slice;
  const auto& x = *slice->arguments[0];
  const auto box = box_of(ranges_of(select->selection), Box::whole(slice->shape), x.shape);
  auto met = with_parts(
      x, [&](const Box& own) { return element_count(intersection(own, box).extent) > 0; });
  const Box top{met.as<Join>()->starts.back(), met.arguments.back()->shape};
  if (intersection(top, box) != box) {
    return met.arguments.size() == x.arguments.size()
               ? slice
               : with_arguments(slice, {make(std::move(met))});
  }
  auto within = *select;
  for (std::size_t axis = 0; axis < top.start.size(); ++axis)
    within.selection[axis].start -= top.start[axis];
  return thinly_selected(make({within, {met.arguments.back()}, slice->dtype, slice->shape}));
}

NodePtr along_axis(const NodePtr& x, std::size_t axis, std::size_t rank) {
  Shape shape(rank, 1);
  shape[axis] = x->shape[0];
  return reshape(x, shape);
}

NodePtr slice_axis(const NodePtr& x, std::size_t axis, const Slice& slice) {
  std::vector<Index> indices(axis + 1, Slice{});
  indices.back() = slice;
  return index(x, indices);
}

NodePtr concatenate(std::vector<NodePtr> parts, std::optional<std::int64_t> axis,
                    std::optional<DType> dtype) {
  if (parts.empty()) fail<ProgramError>("there are no arrays to join");
  for (auto& part : parts) part = axis ? as_array(part) : reshape(as_array(part), {-1});
  const auto along = normal_axis(axis.value_or(0), parts[0]->shape.size());
  const auto others = ~AxisSet().set(along);
  Node node{Join{}, {}, dtype.value_or(common_dtype(parts)), parts[0]->shape};
  node.shape[along] = 0;
  for (const auto& part : parts) {
    if (restrict_to(part->shape, others) != restrict_to(node.shape, others)) {
      fail<ProgramError>("the shapes {} and {} cannot be joined along axis {}",
                         to_string(parts[0]->shape), to_string(part->shape), along);
    }
    require_usable(*part);
    if (!ops::is_same_kind_cast(part->dtype, node.dtype))
      fail<ProgramError>("{} cannot be joined as {}; cast it first", to_string(part->dtype),
                         to_string(node.dtype));
    if (part->shape[along] == 0) continue;
    std::get<Join>(node.operation).starts.emplace_back(node.shape.size())[along] =
        node.shape[along];
    node.arguments.push_back(cast(part, node.dtype));
    node.shape[along] += part->shape[along];
    check_shape(node.shape);
  }
  if (element_count(node.shape) == 0) return full(node.shape, whole_number(0), node.dtype);
  if (node.arguments.size() == 1) return dtype ? as_unpacked(node.arguments[0]) : node.arguments[0];
  require_aligned(node.arguments, ~others);
  std::erase_if(parts, [&](const NodePtr& part) { return part->shape[along] == 0; });
  node.labels = joined_labels(parts, along, node.dtype);
  const auto result = make(std::move(node));
  return dtype ? as_unpacked(result) : result;
}

}  // namespace headrace::graph
