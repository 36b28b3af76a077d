// SciPy's measurements of labelled regions, and scikit-image's table of them.
#include <cmath>
#include <numbers>

#include "functions/imaging/regions.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/registry/function.hpp"
#include "functions/selection/groups.hpp"
#include "functions/selection/indexing.hpp"
#include "functions/selection/order.hpp"
#include "graph/alignment.hpp"

namespace headrace::fn {
namespace {

struct Measured {
  explicit Measured(Args args)
      : x(as_array(args.node("input"))),
        regions(shape_with(x, args.optional_node("labels")), args.optional_node("labels"),
                args.optional_node("index"), args.evaluator()) {}

  static Shape shape_with(const NodePtr& x, const NodePtr& labels) {
    if (!labels) return x->shape;
    require_aligned({x, labels});
    return broadcast_shapes({x, labels});
  }

  NodePtr x;
  Regions regions;
};

NodePtr weighted_centre(const Regions& regions, const NodePtr& x, std::size_t axis) {
  return Term(regions.sum(Term(without_labels(x)).as(DType::float64) * regions.indices(axis))) /
         regions.sum(x);
}

Value call_sum_labels(Args args) {
  const auto [x, regions] = Measured(args);
  const auto sums = regions.sum(x);
  if (!sums->shape.empty()) return {sums};
  // For one region SciPy gives what NumPy's sum does.
  const auto labels = args.optional_node("labels");
  const auto index = args.optional_node("index");
  if (!labels) return {reduce("sum", x, {})};
  return {reduce(
      "sum",
      where(index ? equal(labels, index) : Term(labels) > 0, x, cast(whole_number(0), x->dtype)),
      {})};
}

Value call_center_of_mass(Args args) {
  const auto [x, regions] = Measured(args);
  std::vector<NodePtr> centre;
  for (std::size_t axis = 0; axis < x->shape.size(); ++axis)
    centre.push_back(weighted_centre(regions, x, axis));
  if (centre.empty()) fail<ProgramError>("a centre of mass needs at least one axis");
  return {stack_along(centre, -1)};
}

template <bool IsMaximum, bool IsPosition>
Value call_extreme(Args args) {
  const auto [x, regions] = Measured(args);
  const auto* name = IsMaximum ? "max" : "min";
  return {IsPosition ? regions.position(name, x) : regions.extreme(name, x)};
}

Value call_extrema(Args args) {
  const auto [x, regions] = Measured(args);
  return tuple_of({{regions.extreme("min", x)},
                   {regions.extreme("max", x)},
                   {regions.position("min", x)},
                   {regions.position("max", x)}});
}

Value call_region_histogram(Args args) {
  const auto [x, regions] = Measured(args);
  const auto count = args.integer("bins");
  if (count < 1) fail<ProgramError>("a histogram needs at least one bin");
  const auto edges = linspace(args.node("min"), args.node("max"), count + 1, {});
  const Term bins = searchsorted(edges, without_labels(x), Side::right);
  return {regions.histogram(where(equal(without_labels(x), index(edges, {-1})), count, bins) - 1,
                            count)};
}

/// The positive labels that occur, in rising order.
NodePtr present_labels(const NodePtr& labels, Evaluator& evaluator) {
  if (const auto known = largest_label(labels)) return Term(iota(*known)) + 1;
  if (element_count(labels->shape) == 0) return iota(0);
  const auto largest = evaluator.reals(reduce("max", labels, {}), "a label")[0];
  if (largest >
      static_cast<double>(std::max<std::int64_t>(element_count(labels->shape) / 8, 1 << 16))) {
    const auto all = unique(labels, evaluator).values;
    return evaluator.store(cast(compress(all, Term(all) > 0, evaluator), DType::int64));
  }
  const auto counts = count_labels(Term(labels).as(DType::int64) - 1,
                                   std::llround(std::max(largest, 0.0)), nullptr);
  return Term(flatnonzero(counts, evaluator)) + 1;
}

class PropertyTable {
 public:
  PropertyTable(const NodePtr& labels, NodePtr intensity, Evaluator& evaluator)
      : rank_(labels->shape.size()),
        intensity_(std::move(intensity)),
        present_(present_labels(labels, evaluator)),
        regions_(labels->shape, labels, present_, evaluator) {}

  void add(const Value& property) {
    using Add = void (*)(PropertyTable&);
    const Add add = to_choice<Add>(
        property,
        {{"label", [](auto& t) { t.put(t.present_); }},
         {"area", [](auto& t) { t.put(t.area()); }},
         {"num_pixels", [](auto& t) { t.put(t.regions_.count()); }},
         {"bbox", [](auto& t) { t.put_each(2 * t.rank_, [&](auto i) { return t.bound(i); }); }},
         {"area_bbox", [](auto& t) { t.put(t.box_area()); }},
         {"extent", [](auto& t) { t.put(t.area() / t.box_area()); }},
         {"equivalent_diameter_area", [](auto& t) { t.put(t.diameter()); }},
         {"centroid",
          [](auto& t) {
            t.put_each(t.rank_, [&](auto i) { return t.regions_.mean(t.indices(i)); });
          }},
         {"centroid_weighted",
          [](auto& t) {
            t.put_each(t.rank_,
                       [&](auto i) { return weighted_centre(t.regions_, t.intensity(), i); });
          }},
         {"intensity_min",
          [](auto& t) { t.put(cast(t.regions_.extreme("min", t.intensity()), DType::float64)); }},
         {"intensity_max",
          [](auto& t) { t.put(cast(t.regions_.extreme("max", t.intensity()), DType::float64)); }},
         {"intensity_mean", [](auto& t) { t.put(t.regions_.mean(t.intensity())); }},
         {"intensity_std",
          [](auto& t) { t.put(ufunc("sqrt", {t.regions_.variance(t.intensity())})); }}});
    name_ = *property.as<std::string>();
    add(*this);
  }

  Value finish() {
    auto table = list_of(std::move(columns_));
    std::get<Sequence>(table.held).fields = std::move(names_);
    return table;
  }

 private:
  void put(const NodePtr& column, const std::string& suffix = {}) {
    if (std::ranges::count(names_, name_ + suffix) > 0) return;
    names_.push_back(name_ + suffix);
    columns_.push_back({column});
  }
  template <class Column>
  void put_each(std::size_t count, Column column) {
    for (std::size_t i = 0; i < count; ++i) put(column(i), fmt::format("-{}", i));
  }

  const NodePtr& intensity() const {
    if (!intensity_) fail<ProgramError>("the property {} needs an intensity_image", name_);
    return intensity_;
  }
  /// Narrow ones add up as integers.
  NodePtr indices(std::size_t axis) const {
    const auto all = regions_.indices(axis);
    return all->shape[axis] < 1 << 20 ? cast(all, DType::int32) : all;
  }
  Term area() const { return cast(regions_.count(), DType::float64); }
  /// The lower ones, and then the upper ones.
  Term bound(std::size_t i) const {
    return Term(regions_.extreme(i < rank_ ? "min" : "max", indices(i % rank_))).as(DType::int64) +
           i / rank_;
  }
  Term box_area() const {
    Term product = 1.0;
    for (std::size_t axis = 0; axis < rank_; ++axis)
      product = product * (bound(rank_ + axis) - bound(axis));
    return product;
  }
  Term diameter() const {
    const auto rank = static_cast<double>(rank_);
    return ufunc("power", {2 * rank * area() / std::numbers::pi, number(1 / rank)});
  }

  std::size_t rank_;
  NodePtr intensity_;
  NodePtr present_;
  Regions regions_;
  std::string name_;
  std::vector<std::string> names_;
  std::vector<Value> columns_;
};

Value call_regionprops_table(Args args) {
  const auto labels = as_array(args.node("label_image"));
  const auto intensity = args.optional_node("intensity_image");
  if (!is_integer(labels->dtype) || labels->shape.empty())
    fail<ProgramError>("regions need an array of integer labels, such as label() gives, not {}",
                       to_string(labels->dtype));
  if (intensity && (intensity->shape != labels->shape || is_complex(intensity->dtype)))
    fail<ProgramError>("the intensities must be real, and have the labels' shape {}",
                       to_string(labels->shape));
  if (intensity) require_aligned({labels, intensity});
  PropertyTable table(without_labels(labels), intensity, args.evaluator());
  const auto& listed = args["properties"];
  for (const auto& property : listed.items() != nullptr ? *listed.items() : std::vector{listed})
    table.add(property);
  return table.finish();
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function measurement_rows[] = {
    {"imaging.regionprops_table",
     "label_image, intensity_image=None, properties=('label', 'bbox') -> any",
     "A table with a row for each region, and a column for each property", call_regionprops_table},
    {"ndimage.center_of_mass", "input, labels=None, index=None",
     "The mean index of each region, weighted by the input", call_center_of_mass},
    {"ndimage.extrema", "input, labels=None, index=None -> tuple",
     "Each region's minimum and maximum, and then their positions", call_extrema},
    {"ndimage.histogram", "input, min, max, bins, labels=None, index=None",
     "Each region's counts in even bins", call_region_histogram},
    {"ndimage.maximum", "input, labels=None, index=None", "Each region's largest value",
     call_extreme<true, false>},
    {"ndimage.maximum_position", "input, labels=None, index=None",
     "The index of each region's first largest value", call_extreme<true, true>},
    {"ndimage.mean", "input, labels=None, index=None", "Each region's mean",
     [](Args a) {
       const Measured m(a);
       return Value{m.regions.mean(m.x)};
     }},
    {"ndimage.median", "input, labels=None, index=None", "Each region's median",
     [](Args a) {
       const Measured m(a);
       return Value{m.regions.median(m.x, a.evaluator())};
     }},
    {"ndimage.minimum", "input, labels=None, index=None", "Each region's smallest value",
     call_extreme<false, false>},
    {"ndimage.minimum_position", "input, labels=None, index=None",
     "The index of each region's first smallest value", call_extreme<false, true>},
    {"ndimage.standard_deviation", "input, labels=None, index=None",
     "Each region's standard deviation",
     [](Args a) {
       const Measured m(a);
       return Value{ufunc("sqrt", {m.regions.variance(m.x)})};
     }},
    {"ndimage.sum_labels", "input, labels=None, index=None", "Each region's sum", call_sum_labels},
    {"ndimage.variance", "input, labels=None, index=None", "Each region's variance",
     [](Args a) {
       const Measured m(a);
       return Value{m.regions.variance(m.x)};
     }},
};

}  // namespace

std::span<const Function> measurement_functions() { return measurement_rows; }

}  // namespace headrace::fn
