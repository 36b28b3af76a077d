#include "core/geometry/view.hpp"

#include <algorithm>
#include <numeric>

namespace headrace {
namespace {

Shape without_units(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// The selection for a reshape that only adds and removes axes of length one.
Selection match_axes(const Shape& outer, const Shape& inner) {
  Selection selection(inner.size());
  std::size_t from = 0;
  for (std::size_t axis = 0; axis < inner.size(); ++axis) {
    if (inner[axis] == 1) continue;
    while (outer[from] == 1) ++from;
    selection[axis] = {.step = 1, .from = from++};
  }
  return selection;
}

Part select_part(const Part& outer, const Selection& selection) {
  Part part{Shape(selection.size()), outer.offset, {}};
  for (std::size_t axis = 0; axis < selection.size(); ++axis) {
    const auto& map = selection[axis];
    part.start[axis] = map.start + (map.step == 0 ? 0 : map.step * outer.start[map.from]);
  }
  for (const auto& run : outer.runs) {
    if (run.count == 1) continue;
    Run mapped{.count = run.count, .stride = run.stride};
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
      if (selection[axis].step == 0 || selection[axis].from != run.axis) continue;
      mapped.axis = axis;
      mapped.step = run.step * selection[axis].step;
    }
    if (mapped.step < 0) {
      part.start[mapped.axis] += (run.count - 1) * mapped.step;
      part.offset += (run.count - 1) * run.stride;
      mapped = {run.count, mapped.axis, -mapped.step, -run.stride};
    }
    part.runs.push_back(mapped);
  }
  return part;
}

/// The strides that do the same on a reshape, if there are any. This is NumPy's test for whether
/// a reshape needs no copy.
std::optional<Shape> reshape_strides(const Shape& shape, const Shape& strides, const Shape& to) {
  Shape result(to.size());
  auto next = shape.size();
  std::int64_t left = 1;  // Elements of the current evenly spaced stretch that are not yet used.
  std::int64_t stride = 0;
  for (auto axis = to.size(); axis-- > 0;) {
    while (left % to[axis] != 0) {
      if (shape[--next] == 1) continue;
      if (left == 1) stride = strides[next];
      if (strides[next] != stride * left) return std::nullopt;
      left *= shape[next];
    }
    result[axis] = to[axis] == 1 ? 0 : stride;
    stride *= to[axis];
    left /= to[axis];
  }
  return result;
}

/// Cuts on the reshape `to` of `shape` that follow `cuts`. Axes are taken from the last, in groups
/// that hold the same elements in both shapes.
std::vector<Cuts> reshape_cuts(const Shape& shape, const std::vector<Cuts>& cuts, const Shape& to) {
  std::vector<Cuts> result(to.size());
  auto inner = shape.size();
  auto outer = to.size();
  while (outer > 0) {
    const auto end = outer;
    std::int64_t wanted = to[--outer];
    std::int64_t held = 1;
    std::int64_t aligned = 1;  // The shortest flat stretch of the group that splits no chunk.
    while (held != wanted) {
      if (held > wanted) {
        wanted *= to[--outer];
        continue;
      }
      --inner;
      const auto cell = cuts[inner].longest(shape[inner]);
      if (cell > 1 || held % aligned != 0) aligned = cell * held;
      held *= shape[inner];
    }
    for (auto axis = end; axis-- > outer;) {
      result[axis].period = std::min(aligned, to[axis]);
      aligned = ceil_div(aligned, to[axis]);
    }
  }
  return result;
}

}  // namespace

Selection identity_selection(const Shape& shape) { return match_axes(shape, shape); }

Progression hull(const Progression& a, const Progression& b) {
  const auto start = std::min(a.start, b.start);
  const auto last = std::max(a.start + (a.count - 1) * a.step, b.start + (b.count - 1) * b.step);
  const auto step = std::max<std::int64_t>(
      1, std::gcd(std::gcd(a.count > 1 ? a.step : 0, b.count > 1 ? b.step : 0), a.start - b.start));
  return {start, step, (last - start) / step + 1};
}

View::View(const Shape& domain) : layers_{{domain, identity_selection(domain), domain}} {}

View View::select(const Selection& selection, const Shape& inner) const {
  const auto& before = layers_.back().selection;
  Selection merged = selection;
  for (auto& map : merged) {
    if (map.step == 0) continue;
    const auto& outer = before[map.from];
    map = {map.start + map.step * outer.start, map.step * outer.step, outer.from};
  }
  View result = *this;
  if (std::ranges::all_of(merged, [](const AxisMap& map) { return map.step == 0; })) {
    result.layers_.resize(1);  // One element, whatever lies between.
  }
  result.layers_.back().selection = std::move(merged);
  result.layers_.back().inner = inner;
  return result;
}

View View::reshape(const Shape& inner) const {
  const auto& last = layers_.back();
  if (without_units(last.inner) == without_units(inner)) {
    return select(match_axes(last.inner, inner), inner);
  }
  View result = *this;
  if (layers_.size() > 1 && last.outer == last.inner &&
      last.selection == identity_selection(last.inner)) {
    result.layers_.pop_back();
    return result.reshape(inner);
  }
  result.layers_.push_back({inner, identity_selection(inner), inner});
  return result;
}

AxisSet View::varying() const {
  AxisSet axes;
  for (const auto& map : layers_.front().selection) {
    if (map.step != 0) axes.set(map.from);
  }
  return axes;
}

Region View::region(const Box& box) const {
  const Box packed = restrict_to(box, varying());
  Region region{{}, element_count(packed.extent)};
  map(dense_part(packed), region.parts);
  return region;
}

void View::map(const Part& whole, std::vector<Part>& out) const {
  if (layers_.size() == 1) return out.push_back(select_part(whole, layers_[0].selection));
  std::vector<Part> parts{select_part(whole, layers_.front().selection)};
  for (std::size_t i = 1; i < layers_.size(); ++i) {
    std::vector<Part> reshaped;
    for (const auto& part : parts) {
      reshape_part(part, layers_[i - 1].inner, layers_[i].outer, reshaped);
    }
    for (auto& part : reshaped) part = select_part(part, layers_[i].selection);
    parts = std::move(reshaped);
  }
  std::ranges::move(parts, std::back_inserter(out));
}

std::optional<Linear> View::linear() const {
  Linear result{0, pitches(layers_.back().inner)};
  for (auto i = layers_.size(); i-- > 0;) {
    const auto& layer = layers_[i];
    Shape strides(layer.outer.size());
    for (std::size_t axis = 0; axis < layer.selection.size(); ++axis) {
      const auto& map = layer.selection[axis];
      result.offset += map.start * result.strides[axis];
      if (map.step != 0) strides[map.from] = map.step * result.strides[axis];
    }
    auto reshaped = i == 0 ? strides : reshape_strides(layer.outer, strides, layers_[i - 1].inner);
    if (!reshaped) return std::nullopt;
    result.strides = std::move(*reshaped);
  }
  return result;
}

std::vector<Cuts> View::chunk_cuts(const Shape& chunks) const {
  auto cuts = Grid::regular(layers_.back().inner, chunks).cuts;
  for (auto i = layers_.size(); i-- > 0;) {
    const auto& layer = layers_[i];
    std::vector<Cuts> outer(layer.outer.size());
    for (std::size_t axis = 0; axis < layer.selection.size(); ++axis) {
      const auto& map = layer.selection[axis];
      const auto period = cuts[axis].period;
      if (map.step == 0 || std::abs(map.step) >= period) continue;
      const auto phase = map.start % period;
      outer[map.from] = {period, map.step > 0 ? phase : period - 1 - phase, std::abs(map.step)};
    }
    cuts = i == 0 ? outer : reshape_cuts(layer.outer, outer, layers_[i - 1].inner);
  }
  return cuts;
}

std::vector<Progression> View::footprint() const {
  const auto& layer = layers_.back();
  std::vector<Progression> result;
  for (const auto& map : layer.selection) {
    const auto count = map.step == 0 ? 1 : layer.outer[map.from];
    result.push_back({std::min(map.start, map.start + (count - 1) * map.step),
                      std::max<std::int64_t>(1, std::abs(map.step)), count});
  }
  return result;
}

View View::narrowed(const std::vector<Progression>& kept) const {
  View result = *this;
  auto& layer = result.layers_.back();
  for (std::size_t axis = 0; axis < kept.size(); ++axis) {
    auto& map = layer.selection[axis];
    map.start = (map.start - kept[axis].start) / kept[axis].step;
    map.step /= kept[axis].step;
    layer.inner[axis] = kept[axis].count;
  }
  return result;
}

}  // namespace headrace
