#include <headrace/array.hpp>

#include "core/errors.hpp"
#include "engine/access.hpp"
#include "engine/lookahead.hpp"
#include "engine/outputs/destinations.hpp"
#include "functions/climate/labelled.hpp"
#include "functions/linalg/products.hpp"
#include "functions/numpy/composite.hpp"
#include "graph/build/creation.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/build/operators.hpp"
#include "graph/build/reduce.hpp"
#include "graph/build/views.hpp"
#include "graph/identity.hpp"
#include "graph/inputs.hpp"
#include "graph/units.hpp"
#include "io/formats/open.hpp"

namespace headrace {
namespace {

graph::NodePtr strong(const Array& array) { return graph::as_array(node_of(array)); }

Array opened(const StoredPtr& stored) { return wrap(graph::stored_input(stored, compute_labels)); }

Array operate(std::string_view name, const std::vector<Array>& operands) {
  return wrap(graph::operate(name, nodes_of(operands)));
}

Array& update(std::string_view name, Array& a, const Array& b) {
  return a = wrap(fn::operate_in_place(name, node_of(a), node_of(b)));
}

}  // namespace

Array Array::number(const void* value, DType dtype) {
  return wrap(graph::number(ops::decode(static_cast<const std::byte*>(value), dtype)));
}

DType Array::dtype() const {
  graph::require_usable(*node_);
  return node_->dtype;
}

const Shape& Array::shape() const { return node_->shape; }
std::int64_t Array::size() const { return element_count(node_->shape); }
Array Array::index(const std::vector<Index>& indices) const {
  return wrap(graph::index(strong(*this), indices));
}
Array Array::astype(DType dtype) const { return wrap(graph::astype(node_, dtype)); }
Array Array::values() const { return wrap(graph::without_labels(node_)); }

Array Array::member(const std::string& name) const { return wrap(graph::member(node_, name)); }
const ArrayAttributes& Array::attrs() const { return graph::attributes_of(*node_); }

std::vector<std::string> Array::dims() const {
  std::vector<std::string> names;
  for (auto& axis : graph::axes_of(*node_)) names.push_back(std::move(axis.name));
  return names;
}

std::optional<Array> Array::coordinate(std::int64_t axis) const {
  const auto values = graph::axes_of(*node_)[graph::normal_axis(axis, ndim())].coordinate;
  return values ? std::optional(wrap(values)) : std::nullopt;
}

std::int64_t Array::axis(std::string_view name) const {
  return static_cast<std::int64_t>(graph::axis_named(*node_, name));
}

std::vector<Coordinate> Array::coords() const {
  std::vector<Coordinate> all;
  for (const auto& each : fn::coordinates_of(node_)) {
    Shape extents;
    std::vector<std::string> names;
    for (const auto axis : each.axes) {
      extents.push_back(shape()[axis]);
      names.push_back(dims()[axis]);
    }
    all.push_back({each.name, names,
                   each.values ? decltype(Coordinate::values)(wrap(each.values))
                               : Attribute(*each.texts, extents)});
  }
  return all;
}

std::string Array::units() const { return graph::units_of(*node_).units; }

std::vector<std::filesystem::path> Array::files() const {
  std::vector<std::filesystem::path> all;
  for (const auto& input : graph::stored_inputs({node_}))
    all.insert(all.end(), input->files.begin(), input->files.end());
  return all;
}

std::vector<std::uint64_t> Array::seeds() const {
  std::vector<std::uint64_t> all;
  for (const auto& seed : graph::drawn_seeds({node_}))
    all.push_back(static_cast<std::uint64_t>(std::get<ops::Integer>(seed.value)));
  return all;
}

Array open(const std::filesystem::path& file, std::string_view dataset,
           const OpenOptions& options) {
  return opened(io::open_matching(file, dataset, options));
}

Array open_files(const std::vector<std::filesystem::path>& files, std::string_view dataset,
                 const OpenOptions& options) {
  if (files.empty()) throw ProgramError("there are no files to join");
  return opened(io::open_arrays(files, dataset, options));
}

Array as_input(const Array& stored, const Attributes& attrs) {
  return wrap(graph::described_input(strong(stored), attrs));
}

Array with_labels(const Array& array, const std::vector<std::string>& dims,
                  const std::vector<Coordinate>& coords) {
  if (dims.size() != array.shape().size())
    fail<ProgramError>("an array of shape {} cannot have the axes ({})", to_string(array.shape()),
                       listed(dims));
  const auto origin = graph::unique_origin();
  std::vector<graph::Axis> axes(dims.size());
  for (std::size_t i = 0; i < dims.size(); ++i) {
    axes[i] = {.name = dims[i], .origins = {origin}, .compute = compute_labels};
    for (const auto& coordinate : coords) {
      const auto given = output_coordinate(coordinate);
      if (!labels_an_axis(given) || given.name != dims[i]) continue;
      check_coordinate(given, dims, array.shape());
      axes[i].coordinate = given.numbers;
      axes[i].texts = given.texts;
    }
  }
  return wrap(graph::with_labels(graph::without_labels(strong(array)), {std::move(axes)}));
}

Array raw(const Array& x) { return wrap(graph::raw(node_of(x))); }

Array decode_cf(const Array& x) { return wrap(graph::decode_cf(node_of(x))); }

Array array(const std::vector<Array>& items, std::optional<DType> dtype) {
  return wrap(graph::stack(nodes_of(items), {std::ssize(items)}, dtype));
}

Array full(const Shape& shape, const Array& value, std::optional<DType> dtype) {
  return wrap(graph::full(shape, node_of(value), dtype));
}

Array arange(const Array& start, const Array& stop, const Array& step, std::optional<DType> dtype) {
  return wrap(graph::arange(node_of(start), node_of(stop), node_of(step), dtype));
}

Array linspace(const Array& start, const Array& stop, std::int64_t count,
               const LinspaceOptions& options) {
  return wrap(graph::linspace(node_of(start), node_of(stop), count, options));
}

Array reshape(const Array& x, const Shape& shape) { return wrap(graph::reshape(strong(x), shape)); }
Array squeeze(const Array& x, const Axes& axis) { return wrap(graph::squeeze(strong(x), axis)); }
Array expand_dims(const Array& x, const Axes& axis) {
  return wrap(graph::expand_dims(strong(x), axis.listed.value_or(Shape{})));
}

Array clip(const Array& x, const std::optional<Array>& low, const std::optional<Array>& high) {
  return wrap(fn::clip(node_of(x), node_or_null(low), node_or_null(high)));
}

Array round(const Array& x, std::int64_t decimals) { return wrap(fn::round(node_of(x), decimals)); }
Array angle(const Array& z) { return wrap(fn::angle(node_of(z))); }

Array isclose(const Array& a, const Array& b, const Tolerance& tolerance) {
  return wrap(fn::isclose(node_of(a), node_of(b), tolerance));
}

Array nan_to_num(const Array& x, const Array& nan, const std::optional<Array>& posinf,
                 const std::optional<Array>& neginf) {
  return wrap(
      fn::nan_to_num(node_of(x), {node_of(nan), node_or_null(posinf), node_or_null(neginf)}));
}

Array elementwise(std::string_view function, const std::vector<Array>& operands) {
  return wrap(graph::ufunc(function, nodes_of(operands)));
}

Array reduction(std::string_view function, const Array& x, const ReduceOptions& options) {
  return wrap(graph::reduce(function, node_of(x), numbered(options, x)));
}

Array operator+(const Array& a, const Array& b) { return operate("add", {a, b}); }
Array operator-(const Array& a, const Array& b) { return operate("subtract", {a, b}); }
Array operator*(const Array& a, const Array& b) { return operate("multiply", {a, b}); }
Array operator/(const Array& a, const Array& b) { return operate("divide", {a, b}); }
Array operator%(const Array& a, const Array& b) { return operate("remainder", {a, b}); }
Array operator&(const Array& a, const Array& b) { return operate("bitwise_and", {a, b}); }
Array operator|(const Array& a, const Array& b) { return operate("bitwise_or", {a, b}); }
Array operator^(const Array& a, const Array& b) { return operate("bitwise_xor", {a, b}); }
Array operator<<(const Array& a, const Array& b) { return operate("left_shift", {a, b}); }
Array operator>>(const Array& a, const Array& b) { return operate("right_shift", {a, b}); }
Array operator==(const Array& a, const Array& b) { return operate("equal", {a, b}); }
Array operator!=(const Array& a, const Array& b) { return operate("not_equal", {a, b}); }
Array operator<(const Array& a, const Array& b) { return operate("less", {a, b}); }
Array operator<=(const Array& a, const Array& b) { return operate("less_equal", {a, b}); }
Array operator>(const Array& a, const Array& b) { return operate("greater", {a, b}); }
Array operator>=(const Array& a, const Array& b) { return operate("greater_equal", {a, b}); }
Array operator-(const Array& a) { return operate("negative", {a}); }
Array operator+(const Array& a) { return operate("positive", {a}); }
Array operator~(const Array& a) { return operate("invert", {a}); }

Array& operator+=(Array& a, const Array& b) { return update("add", a, b); }
Array& operator-=(Array& a, const Array& b) { return update("subtract", a, b); }
Array& operator*=(Array& a, const Array& b) { return update("multiply", a, b); }
Array& operator/=(Array& a, const Array& b) { return update("divide", a, b); }

}  // namespace headrace
