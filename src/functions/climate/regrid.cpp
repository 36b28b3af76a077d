#include "functions/climate/regrid.hpp"

#include <algorithm>
#include <cmath>

#include "core/errors.hpp"
#include "functions/climate/grids.hpp"
#include "functions/climate/labelled.hpp"
#include "functions/climate/weights_file.hpp"
#include "functions/numpy/layout.hpp"
#include "graph/inputs.hpp"
#include "graph/units.hpp"

namespace headrace::fn {
namespace {

std::optional<std::size_t> find_axis(const NodePtr& x, bool (*is_it)(const Axis&)) {
  const auto axes = axes_of(*x);
  const auto found = std::ranges::find_if(axes, is_it);
  return found == axes.end() ? std::nullopt : std::optional(found - axes.begin());
}

std::vector<double> degrees_of(const NodePtr& given, const char* name, Evaluator& evaluator) {
  if (given->shape.size() != 1)
    fail<ProgramError>("{} must have one axis, not the shape {}", name, to_string(given->shape));
  return evaluator.reals(given, name);
}

/// With the bounds that the array's file has.
GridAxis grid_axis(const NodePtr& x, std::size_t axis, const NodePtr& centres, bool is_longitude,
                   bool wants_bounds, Evaluator& evaluator) {
  GridAxis grid{is_longitude, degrees_of(centres, is_longitude ? "lon" : "lat", evaluator)};
  for (const auto& each : wants_bounds ? companions_of(x) : std::vector<Companion>()) {
    if (each.kind == Companion::Kind::bounds && each.of.empty() && each.axes == std::vector{axis} &&
        each.values && each.values->shape.back() == 2)
      grid.bounds = evaluator.reals(each.values, "bounds");
  }
  return grid;
}

/// It takes the place of `old`, and keeps its name if that is one for the same thing.
Axis new_axis(const Axis& old, bool is_longitude, const std::vector<double>& degrees) {
  auto axis = old.with(described(literal(degrees, {std::ssize(degrees)}),
                                 {{"units", is_longitude ? "degrees_east" : "degrees_north"},
                                  {"standard_name", is_longitude ? "longitude" : "latitude"},
                                  {"axis", is_longitude ? "X" : "Y"}}));
  if (!(is_longitude ? fn::is_longitude(old) : is_latitude(old)))
    axis.name = is_longitude ? "lon" : "lat";
  axis.scales.clear();
  return axis;
}

NodePtr as_real_floats(const NodePtr& x) {
  if (is_complex(x->dtype))
    fail<ProgramError>("regrid takes real numbers; give it x.real and x.imag");
  return cast(without_labels(x), x->dtype == DType::float16 || x->dtype == DType::float32
                                     ? DType::float32
                                     : DType::float64);
}

NodePtr applied(const NodePtr& maps, const WeightLists& rows, const WeightLists& columns,
                bool skips_nan) {
  auto shape = maps->shape;
  shape.end()[-2] = rows.count();
  shape.back() = columns.count();
  if (element_count(shape) == 0) return full(shape, whole_number(0), maps->dtype);
  if (shape.size() <= 6) return remapped(maps, rows, columns, skips_nan);
  return reshape(remapped(reshape(maps, {-1, maps->shape.end()[-2], maps->shape.back()}), rows,
                          columns, skips_nan),
                 shape);
}

NodePtr between_grids(const NodePtr& x, const RegridOptions& options, Evaluator& evaluator) {
  const auto [lat, lon] = std::pair(find_axis(x, is_latitude), find_axis(x, is_longitude));
  if (!lat || !lon)
    fail<ProgramError>(
        "regrid needs an axis of latitudes and one of longitudes, which it knows by the units "
        "degrees_north and degrees_east or by their names; for any other grid, give it weights");
  if (!options.lat || !options.lon) fail<ProgramError>("regrid needs lat and lon, or weights");
  auto axes = axes_of(*x);
  const auto lists_for = [&](std::size_t axis, const NodePtr& target, bool is_longitude) {
    const auto from =
        grid_axis(x, axis, axes[axis].coordinate, is_longitude, options.conserves, evaluator);
    const auto to = grid_axis(target, 0, target, is_longitude, options.conserves, evaluator);
    axes[axis] = new_axis(axes[axis], is_longitude, to.centres);
    return options.conserves ? overlap_weights(from, to) : linear_weights(from, to);
  };
  const auto rows = lists_for(*lat, options.lat, false);
  const auto columns = lists_for(*lon, options.lon, true);
  const Shape places{word_of(*lat), word_of(*lon)};
  const auto result =
      applied(moveaxis(as_real_floats(x), places, {-2, -1}), rows, columns, options.skips_nan);
  return with_axes(moveaxis(result, {-2, -1}, places), *x, std::move(axes), units_of(*x));
}

/// A map that is stored another way round has as many cells, and would give nonsense.
void require_same_grid(const NodePtr& x, const StoredGrid& grid, std::size_t kept,
                       Evaluator& evaluator) {
  const auto axes = axes_of(*x);
  for (auto axis = kept; axis < axes.size() && !grid.lat.empty(); ++axis) {
    const bool is_lon = is_longitude(axes[axis]);
    if (!is_lon && !is_latitude(axes[axis])) continue;
    const auto ours = evaluator.reals(axes[axis].coordinate, "a coordinate");
    const auto pitch = pitches(x->shape)[axis];
    for (std::size_t i = 0; i < ours.size(); ++i) {
      const auto theirs = (is_lon ? grid.lon : grid.lat).at(i * pitch);
      if (std::abs(std::remainder(ours[i] - theirs, 360.0)) < 1e-3) continue;
      fail<ProgramError>(
          "the weights are for another grid: at index {} its {} is {:g}, and the array's is {:g}",
          i, printable(axes[axis].name), theirs, ours[i]);
    }
  }
}

NodePtr by_weights(const NodePtr& x, const RegridOptions& options, Evaluator& evaluator) {
  auto file = read_weights(options.weights, evaluator);
  auto& target = file.target;
  std::vector<double> lat;
  std::vector<double> lon;
  if (options.lat && options.lon) {
    std::tie(lat, lon) = std::pair(degrees_of(options.lat, "lat", evaluator),
                                   degrees_of(options.lon, "lon", evaluator));
    const Shape given{std::ssize(lat), std::ssize(lon)};
    if (!target.shape.empty() && target.shape != given)
      fail<ProgramError>("the weights lead to a grid of {}, not {}", to_string(target.shape),
                         to_string(given));
    target.shape = given;
  } else if (target.shape.empty()) {
    fail<ProgramError>("this file of weights does not describe its grids, so give lat and lon too");
  } else {
    std::tie(lat, lon) = target.as_axes();
  }
  const auto source = file.source.shape.empty() ? std::min<std::size_t>(2, x->shape.size())
                                                : file.source.shape.size();
  const auto kept = x->shape.size() - std::min(source, x->shape.size());
  const Shape map(x->shape.begin() + static_cast<std::ptrdiff_t>(kept), x->shape.end());
  if (!file.source.shape.empty() && map != file.source.shape)
    fail<ProgramError>("the weights are for maps of {}, but the array's shape is {}",
                       to_string(file.source.shape), to_string(x->shape));
  if (map.empty()) fail<ProgramError>("regrid takes maps, not a single number");
  require_same_grid(x, file.source, kept, evaluator);

  Shape shape(x->shape.begin(), x->shape.begin() + static_cast<std::ptrdiff_t>(kept));
  auto flat = shape;
  flat.insert(flat.end(), {1, element_count(map)});
  shape.insert(shape.end(), target.shape.begin(), target.shape.end());
  const auto result =
      applied(reshape(as_real_floats(x), flat), {{0, 1}, {0}, {1}},
              file.lists(element_count(map), element_count(target.shape)), options.skips_nan);
  auto axes = axes_of(*x);
  const auto [first, last] = std::pair(axes[kept], axes.back());
  axes.resize(kept);
  axes.resize(shape.size());
  if (!lat.empty()) {
    axes[kept] = new_axis(first, false, lat);
    axes.back() = new_axis(last, true, lon);
  }
  return with_axes(reshape(result, shape), *x, std::move(axes), units_of(*x));
}

}  // namespace

NodePtr regrid(const NodePtr& x, const RegridOptions& options, Evaluator& evaluator) {
  return options.weights ? by_weights(x, options, evaluator) : between_grids(x, options, evaluator);
}

}  // namespace headrace::fn
