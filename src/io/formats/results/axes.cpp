#include "io/formats/results/axes.hpp"

#include <cmath>

#include "graph/build/creation.hpp"
#include "graph/build/reduce.hpp"
#include "graph/build/term.hpp"
#include "graph/inputs.hpp"
#include "io/formats/results/attributes.hpp"

namespace headrace::io {

bool AxisRequest::is_met_by(const graph::Axis& other, graph::Compute compute) const {
  if (!axis.has_values()) return !other.has_values() || from_user;
  if (axis.texts) return other.texts && *other.texts == *axis.texts;
  return other.coordinate && same_values(axis.coordinate, other.coordinate, compute);
}

std::vector<graph::Axis> labelled_axes(const graph::NodePtr& node, std::size_t rank,
                                       const StorageOptions& options) {
  auto axes = node ? graph::axes_of(*node) : std::vector<graph::Axis>(rank);
  for (std::size_t i = 0; i < options.dims.size(); ++i) {
    auto& axis = axes[i];
    if (!options.dims[i].empty() && axis.is_of_groups) axis = {};
    if (!options.dims[i].empty()) axis.name = options.dims[i];
    for (const auto& given : options.coords) {
      if (labels_an_axis(given) && given.name == axis.name)
        axis = {axis.name, given.numbers, given.texts};
    }
  }
  return axes;
}

std::vector<AxisRequest> axis_requests(const graph::NodePtr& node, const Shape& shape,
                                       const StorageOptions& options) {
  std::vector<AxisRequest> requests;
  for (auto& axis : labelled_axes(node, shape.size(), options)) {
    const auto i = requests.size();
    if (axis.coordinate) axis.coordinate = graph::as_stored(axis.coordinate);
    // A label such as "length / mm" is still a help.
    std::ranges::replace(axis.name, '/', '_');
    if (!is_dimension_name(axis.name)) axis.name.clear();
    requests.push_back(
        {std::move(axis), shape[i], !options.dims.empty() && !options.dims[i].empty()});
  }
  if (std::ranges::all_of(requests,
                          [](const AxisRequest& request) { return request.axis.name.empty(); }))
    requests.clear();
  return requests;
}

bool same_values(const graph::NodePtr& a, const graph::NodePtr& b, graph::Compute compute) {
  if (a == b) return true;
  const auto [ours, theirs] = std::pair(Packing(inherited_attributes(*a), a->dtype),
                                        Packing(inherited_attributes(*b), b->dtype));
  if (ours.units != theirs.units || ours.calendar != theirs.calendar ||
      ours.scale != theirs.scale || ours.offset != theirs.offset)
    return false;
  const graph::Term x = graph::without_labels(a);
  const graph::Term y = graph::without_labels(b);
  const auto same = graph::reduce("all", equal(x, y) | (is_nan(x) & is_nan(y)), {});
  return std::get<bool>(graph::known_values(compute(same))->at(0));
}

std::optional<Spacing> spacing_of(const graph::Axis& axis, graph::Compute compute) {
  if (!axis.coordinate || axis.coordinate->shape[0] < 2 || is_complex(axis.coordinate->dtype))
    return std::nullopt;
  const auto number = [&](const graph::NodePtr& node) {
    return ops::to_double(graph::known_values(compute(node))->at(0));
  };
  const auto values = graph::Term(graph::without_labels(axis.coordinate)).as(DType::float64);
  const auto last = values->shape[0] - 1;
  const auto first = number(graph::index(values, {std::int64_t{0}}));
  const auto step = (number(graph::index(values, {last})) - first) / static_cast<double>(last);
  const auto errors =
      graph::ufunc("absolute", {values - first - graph::Term(graph::iota(last + 1)) * step});
  if (!(number(graph::reduce("max", errors, {})) < std::abs(step) / 100)) return std::nullopt;
  return Spacing{first, step,
                 std::string(text_of(inherited_attributes(*axis.coordinate), "units"))};
}

}  // namespace headrace::io
