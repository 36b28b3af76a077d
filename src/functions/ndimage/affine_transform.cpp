// SciPy's affine_transform at order 1: the element at index o is the input, interpolated linearly,
// at matrix @ o + offset.
#include <algorithm>
#include <cmath>

#include "core/geometry/grid.hpp"
#include "functions/registry/function.hpp"
#include "graph/kernel.hpp"
#include "graph/labels.hpp"

namespace headrace::fn {
namespace {

constexpr std::size_t most_warped_axes = 5;

/// Of a float32 or float64 input. Beyond its ends it has `cval`, or with `clamps` its nearest
/// value.
class AffineKernel final : public Kernel {
 public:
  struct Map {
    std::vector<double> matrix;  ///< In C order.
    std::vector<double> offset;
    bool clamps = false;
    double cval = 0;
  };

  AffineKernel(Map map, const Node& input, Shape domain)
      : Kernel(std::move(domain), {input.dtype}), map_(std::move(map)), input_(input.shape) {}

  std::string name() const override { return "affine_transform"; }

  Shape parameters() const override {
    Shape words{word_of(map_.clamps), word_of(map_.cval)};
    for (const auto* numbers : {&map_.matrix, &map_.offset})
      std::ranges::transform(*numbers, std::back_inserter(words), word_of<double>);
    return words;
  }

  double cpu_ns_per_element() const override { return 1.0 + (1 << rank()); }

  /// The box around the images of the corners, with a margin for the neighbours and for rounding.
  Footprint footprint(std::size_t /*input*/) const override {
    const auto self = std::static_pointer_cast<const AffineKernel>(shared_from_this());
    return {.box = [self](const Box& box) { return self->box_for(box); },
            .largest = [self](const Shape& extent) { return self->largest_for(extent); }};
  }

  NodePtr reached(std::size_t /*input*/, const NodePtr& flags) const override {
    auto map = map_;
    map.cval = 0;
    const auto marks = cast(flags, DType::float64);
    return Term(call(std::make_shared<AffineKernel>(map, *marks, shape), {marks})) > 0;
  }

  void run(const Launch& launch) const override {
    outputs[0] == DType::float32 ? run_with<float>(launch) : run_with<double>(launch);
  }

 private:
  std::size_t rank() const { return input_.size(); }
  double entry(std::size_t row, std::size_t column) const {
    return map_.matrix[row * rank() + column];
  }

  Box box_for(const Box& box) const {
    Box needed = Box::whole(input_);
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      double low = map_.offset[axis];
      double high = low;
      for (std::size_t j = 0; j < rank(); ++j) {
        const double first = entry(axis, j) * static_cast<double>(box.start[j]);
        const double last = entry(axis, j) * static_cast<double>(box.start[j] + box.extent[j] - 1);
        low += std::min(first, last);
        high += std::max(first, last);
      }
      const auto within = [&](double at) {
        return static_cast<std::int64_t>(
            std::clamp(std::floor(at), 0.0, static_cast<double>(input_[axis] - 1)));
      };
      needed.start[axis] = within(low - 1);
      needed.extent[axis] = within(high + 2) - needed.start[axis] + 1;
    }
    return needed;
  }

  Shape largest_for(const Shape& extent) const {
    Shape largest;
    for (std::size_t axis = 0; axis < rank(); ++axis) {
      double span = 6;
      for (std::size_t j = 0; j < rank(); ++j)
        span += std::abs(entry(axis, j)) * static_cast<double>(extent[j] - 1);
      largest.push_back(
          static_cast<std::int64_t>(std::min(span, static_cast<double>(input_[axis]))));
    }
    return largest;
  }

  template <class T, std::size_t Rank = most_warped_axes>
  void run_with(const Launch& launch) const {
    if constexpr (Rank > 1) {
      if (rank() < Rank) return run_with<T, Rank - 1>(launch);
    }
    const auto& out = launch.arguments[1];
    for_each_index(launch.extent, AxisSet().set(Rank - 1), [&](const Shape& index) {
      // The terms are added in SciPy's order, so that both agree on what lies beyond an end.
      std::array<double, Rank> row{};
      for (std::size_t axis = 0; axis < Rank; ++axis) {
        row[axis] = map_.offset[axis];
        for (std::size_t j = 0; j + 1 < Rank; ++j)
          row[axis] += entry(axis, j) * static_cast<double>(launch.start[j] + index[j]);
      }
      auto* to = reinterpret_cast<T*>(out.at(index, sizeof(T)));
      for (std::int64_t i = 0; i < launch.extent.back(); ++i) {
        auto at = row;
        for (std::size_t axis = 0; axis < Rank; ++axis)
          at[axis] += entry(axis, Rank - 1) * static_cast<double>(launch.start.back() + i);
        to[i * out.strides.back()] = static_cast<T>(sample<T>(launch.arguments[0], at));
      }
    });
  }

  template <class T, std::size_t Rank>
  double sample(const Argument& in, std::array<double, Rank> at) const {
    const auto* corner = reinterpret_cast<const T*>(in.data);
    auto first = in.first;
    std::array<std::int64_t, Rank> steps{};
    for (std::size_t axis = 0; axis < Rank; ++axis) {
      const auto end = static_cast<double>(input_[axis] - 1);
      if (!map_.clamps && (at[axis] < 0 || at[axis] > end)) return map_.cval;
      const bool is_before = at[axis] < 0;
      at[axis] = std::clamp(at[axis], 0.0, end);
      const auto below = static_cast<std::int64_t>(at[axis]);
      at[axis] -= static_cast<double>(below);
      first += below * in.pitches[axis];
      // A neighbour of weight 0 still spreads a NaN, so at the ends it is the one that SciPy takes.
      const auto at_end = map_.clamps || below == 0 ? 0 : -in.pitches[axis];
      steps[axis] = is_before ? 0 : below + 1 < input_[axis] ? in.pitches[axis] : at_end;
    }
    double sum = 0;
    for (std::size_t which = 0; which < 1U << Rank; ++which) {
      auto place = first;
      for (std::size_t axis = 0; axis < Rank; ++axis)
        place += (which >> (Rank - 1 - axis) & 1) != 0 ? steps[axis] : 0;
      double term = corner[place];
      for (std::size_t axis = 0; axis < Rank; ++axis)
        term *= (which >> (Rank - 1 - axis) & 1) != 0 ? at[axis] : 1 - at[axis];
      sum += term;
    }
    return sum;
  }

  Map map_;
  Shape input_;
};

/// The matrix may be a diagonal, or have the offset as one more column, and then one more row.
AffineKernel::Map affine_map(Args args, std::int64_t rank) {
  const auto given = args.reals("matrix");
  const auto shape = args.node("matrix")->shape;
  const bool is_diagonal = shape == Shape{rank};
  const bool has_offset = shape == Shape{rank, rank + 1} || shape == Shape{rank + 1, rank + 1};
  if (!is_diagonal && !has_offset && shape != Shape{rank, rank})
    fail<ProgramError>("an input with {} axes cannot take a matrix of shape {}", rank,
                       to_string(shape));
  AffineKernel::Map map{{},
                        args.reals("offset"),
                        to_choice<bool>(args["mode"], {{"constant", false}, {"nearest", true}}),
                        args.real("cval")};
  if (map.offset.size() == 1) map.offset.resize(rank, map.offset[0]);
  if (std::ssize(map.offset) != rank)
    fail<ProgramError>("the offset is one number, or one for each of {} axes", rank);
  for (std::int64_t i = 0; i < rank; ++i) {
    for (std::int64_t j = 0; j < rank; ++j)
      map.matrix.push_back(is_diagonal ? (i == j ? given[i] : 0) : given[i * shape[1] + j]);
    if (has_offset) map.offset[i] = given[i * shape[1] + rank];
  }
  for (std::int64_t j = 0; shape[0] > rank && j <= rank; ++j) {
    if (given[rank * shape[1] + j] != (j == rank ? 1 : 0))
      fail<ProgramError>("the last row of the matrix must be 0, ..., 0, 1");
  }
  const auto is_wild = [](double number) { return !(std::abs(number) <= 1e9); };
  if (std::ranges::any_of(map.matrix, is_wild) || std::ranges::any_of(map.offset, is_wild))
    fail<ProgramError>("the matrix and the offset must be finite, and at most 1e9");
  return map;
}

Value call_affine_transform(Args args) {
  if (args.integer("order") != 1)
    fail<ProgramError>("affine_transform interpolates only linearly so far; give order=1");
  const auto x = without_labels(as_array(args.node("input")));
  const auto shape = args.optional("output_shape", to_shape).value_or(x->shape);
  const auto dtype = args.optional("output", to_dtype).value_or(x->dtype);
  if (x->shape.empty() || x->shape.size() > most_warped_axes || shape.size() != x->shape.size() ||
      element_count(x->shape) == 0)
    fail<ProgramError>("affine_transform takes 1 to {} axes that are not empty, and gives as many",
                       most_warped_axes);
  if (is_complex(x->dtype) || is_complex(dtype) || dtype == DType::boolean)
    fail<ProgramError>(
        "affine_transform takes and gives real numbers; cast the input, or give output=float32");
  const auto map = affine_map(args, std::ssize(shape));
  const auto blank = full(shape, number(0.0), dtype);  // Which checks the shape.
  if (element_count(shape) == 0) return {blank};
  const auto exact = cast(
      x, dtype == DType::float32 && converts_exactly(x->dtype, dtype) ? dtype : DType::float64);
  const Term warped = call(std::make_shared<AffineKernel>(map, *exact, shape), {exact});
  if (is_inexact(dtype)) return {cast(warped, dtype)};
  // SciPy rounds halves away from zero, and saturates.
  const auto rounded = where(is_nan(warped), 0, where(warped > 0, warped + 0.5, warped - 0.5));
  return {cast(
      guarded(rounded, is_nan(warped), "affine_transform gives a NaN, which integers cannot hold"),
      dtype)};
}

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the table decides the length.
constexpr Function affine_rows[] = {
    {"ndimage.affine_transform",
     "input, matrix, offset=0.0, output_shape=None, output=None, order=3, mode='constant', "
     "cval=0.0, prefilter=True",
     "The input at matrix @ index + offset, for order=1 and the modes 'constant' and 'nearest'",
     call_affine_transform},
};

}  // namespace

std::span<const Function> affine_functions() { return affine_rows; }

}  // namespace headrace::fn
