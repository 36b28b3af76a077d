#include <cmath>
#include <numeric>

#include "core/errors.hpp"
#include "functions/imaging/warp.hpp"
#include "functions/portable/portable.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::portable::warping {
#include "functions/imaging/warp.inc"
constexpr std::string_view text =
#include "generated/warp.inc.text"
    ;
}  // namespace headrace::ops::portable::warping
// NOLINTEND(modernize-avoid-c-arrays)

namespace headrace::fn {
namespace {

namespace warping = ops::portable::warping;

/// Each takes a pass over the coordinates.
constexpr std::size_t most_warp_parts = 4096;

#define HR_WARP_ORDERS(T, axes)                                                   \
  HR_PORTABLE(warping, warp<T, axes, 0>), HR_PORTABLE(warping, warp<T, axes, 1>), \
      HR_PORTABLE(warping, warp<T, axes, 3>)
#define HR_WARPS(T) \
  HR_WARP_ORDERS(T, 1), HR_WARP_ORDERS(T, 2), HR_WARP_ORDERS(T, 3), HR_WARP_ORDERS(T, 4)

const PortableCode& warp_code(DType dtype, std::size_t axes, std::int64_t order) {
  using ops::portable::f32, ops::portable::f64;
  static const std::array all{HR_WARPS(f32), HR_WARPS(f64)};
  return all.at((dtype == DType::float64 ? 12 : 0) + 3 * (axes - 1) +
                std::min<std::int64_t>(order, 2));
}

/// A warp of the taps that lie in one box of the input.
struct Warp {
  Mapping mapping;
  Interpolation how;
  double padding = 0;
  Shape input;
  Box part;

  /// For the taps, and for rounding.
  double margin() const { return how.order == 3 ? 3 : 2; }
  bool is_periodic() const {
    return how.mode == Extension::wrap || how.mode == Extension::grid_wrap;
  }

  double period(std::size_t axis) const {
    const bool shares_ends = how.mode == Extension::wrap || how.mode == Extension::mirror;
    return static_cast<double>(std::max<std::int64_t>(1, input[axis] - (shares_ends ? 1 : 0)));
  }

  /// The stretches of an axis that these coordinates stand for.
  std::vector<Bounds> folded(Bounds at, std::size_t axis) const {
    const auto last = static_cast<double>(input[axis] - 1);
    at = {at.low + padding - margin(), at.high + padding + margin()};
    if (!is_periodic() && how.mode != Extension::reflect && how.mode != Extension::mirror)
      return {{std::clamp(at.low, 0.0, last), std::clamp(at.high, 0.0, last)}};
    const double size = period(axis);
    if (at.high - at.low >= 2 * size) return {{0, last}};
    std::vector<Bounds> pieces;
    const double first = std::floor(at.low / size);
    for (int i = 0; (first + i) * size <= at.high; ++i) {
      const double start = (first + i) * size;
      const Bounds piece{std::max(at.low - start, 0.0), std::min(at.high - start, size)};
      const bool is_flipped = !is_periodic() && std::fmod(first + i, 2) != 0;
      pieces.push_back(is_flipped ? Bounds{last - piece.high, last - piece.low} : piece);
    }
    return pieces;
  }

  Box needed(const Box& box) const {
    Box all = mapping.values && !mapping.by_frame ? part : box;
    for (std::size_t w = 0; w < mapping.axes.size(); ++w) {
      const auto axis = mapping.axes[w];
      const auto [first, end] = std::pair(part.start[axis], part.start[axis] + part.extent[axis]);
      auto [low, high] = mapping.reach ? std::pair(end, first) : std::pair(first, end);
      const auto reached = mapping.reach ? mapping.reach->of(w, box) : Bounds{1, 0};
      for (const auto& piece :
           reached.low <= reached.high ? folded(reached, axis) : std::vector<Bounds>()) {
        const auto from = std::max<std::int64_t>(first, std::llround(std::floor(piece.low)));
        const auto to = std::min<std::int64_t>(end, std::llround(std::ceil(piece.high)) + 1);
        if (from < to) std::tie(low, high) = std::pair(std::min(low, from), std::max(high, to));
      }
      all.start[axis] = low;
      all.extent[axis] = std::max<std::int64_t>(0, high - low);
    }
    return all;
  }

  Shape largest(const Shape& extent) const {
    Shape all = mapping.values && !mapping.by_frame ? part.extent : extent;
    for (std::size_t w = 0; w < mapping.axes.size(); ++w) {
      const auto axis = mapping.axes[w];
      const auto length = static_cast<double>(part.extent[axis]);
      const double span =
          mapping.reach ? mapping.reach->span(w, extent) + 2 * margin() + 3 : length;
      const bool needs_both_ends = is_periodic() && span + length > period(axis);
      all[axis] = static_cast<std::int64_t>(needs_both_ends ? length : std::min(span, length));
    }
    return all;
  }

  warping::Settings settings() const {
    warping::Settings given{};
    const auto rank = mapping.output.size();
    const auto skipped = PortableKernel::most_axes - rank;
    given.source = !mapping.values    ? warping::BY_MATRIX
                   : mapping.by_frame ? warping::BY_FRAME
                                      : warping::BY_COORDINATES;
    given.kept = given.source == warping::BY_COORDINATES ? 0 : ((1 << rank) - 1) << skipped;
    for (std::size_t w = 0; w < mapping.axes.size(); ++w) {
      const auto axis = mapping.axes[w];
      given.axis[w] = word_of(PortableKernel::most_axes - input.size() + axis);
      given.kept &= ~(1 << given.axis[w]);
      given.length[w] = input[axis];
      given.first[w] = part.start[axis];
      given.end[w] = part.start[axis] + part.extent[axis];
      if (mapping.values) continue;
      std::copy_n(mapping.rows[w].begin(), rank, &given.matrix[w][skipped]);
      given.offset[w] = mapping.rows[w].back();
    }
    std::ranges::copy(mapping.lead, &given.lead[skipped]);
    given.padding = padding;
    given.first_axis = word_of(skipped);
    given.mode = word_of(how.mode);
    given.cval = how.cval;
    return given;
  }
};

NodePtr warp_node(const Warp& warp, const NodePtr& x);

class WarpKernel final : public PortableKernel {
 public:
  WarpKernel(const Warp& warp, DType dtype)
      : PortableKernel("warp", warp_code(dtype, warp.mapping.axes.size(), warp.how.order),
                       warp.settings(), warp.mapping.output, dtype),
        warp_(warp) {
    const auto axes = static_cast<double>(warp.mapping.axes.size());
    element_ns = 6 + 3 * axes + 1.2 * std::pow(warp.how.order + 1, axes);
    needs = {{.box = [warp](const Box& box) { return warp.needed(box); },
              .largest = [warp](const Shape& extent) { return warp.largest(extent); }}};
    const auto& values = warp.mapping.values;
    if (!values) return;
    auto ranges = identity_ranges(shape.size());
    ranges.insert(ranges.begin(), AxisRange::whole(values->shape[0]));
    needs.push_back(warp.mapping.by_frame ? leading_footprint(1, values->shape)
                                          : Footprint{ranges});
    warp_.mapping.values = nullptr;
    has_values_ = true;
  }

  NodePtr reached(std::size_t input, const NodePtr& flags) const override {
    if (has_values_ || warp_.how.order == 3) return Kernel::reached(input, flags);
    auto marking = warp_;
    marking.how.cval = 0;
    return Term(warp_node(marking, cast(flags, DType::float64))) > 0;
  }

  /// Where even a small box needs much of the input, because the coordinates are scattered or wrap
  /// around, the warp becomes the sum of those of the input's parts.
  NodePtr split(const NodePtr& node, const Limits& limits) const override {
    std::vector<Warp> parts{warp_};
    if (has_values_) parts[0].mapping.values = node->arguments[1];
    auto small = shape;
    for (auto& length : small) length = std::min<std::int64_t>(length, 1);
    for (auto least = parts[0].largest(small);
         element_count(least) > limits.elements(node) / 4 && parts.size() < most_warp_parts;
         least = parts[0].largest(small)) {
      const auto axis = std::ranges::max_element(least) - least.begin();
      for (std::size_t i = 0, count = parts.size(); i < count; ++i) {
        auto upper = parts[i];
        const auto half = parts[i].part.extent[axis] = ceil_div(upper.part.extent[axis], 2);
        upper.part.start[axis] += half;
        upper.part.extent[axis] -= half;
        upper.how.cval = 0;
        if (upper.part.extent[axis] > 0) parts.push_back(upper);
      }
    }
    if (parts.size() == 1) return node;
    const bool share_a_pass = parts[0].largest(small) != parts[0].part.extent && parts.size() <= 16;
    Term sum = warp_node(parts[0], node->arguments[0]);
    for (const auto& part : std::span(parts).subspan(1))
      sum = (share_a_pass ? sum : Term(kept(sum))) + warp_node(part, node->arguments[0]);
    return sum;
  }

 private:
  Warp warp_;
  bool has_values_ = false;
};

NodePtr warp_node(const Warp& warp, const NodePtr& x) {
  std::vector inputs{x};
  if (warp.mapping.values) inputs.push_back(warp.mapping.values);
  return PortableKernel::call(std::make_shared<WarpKernel>(warp, x->dtype), inputs);
}

}  // namespace

NodePtr warp_floats(const NodePtr& x, const Mapping& mapping, const Interpolation& how,
                    double padding) {
  if (mapping.axes.size() > warping::MOST_WARPED ||
      mapping.output.size() + (mapping.values && !mapping.by_frame ? 1 : 0) >
          PortableKernel::most_axes)
    fail<ProgramError>("a warp may change at most {} axes, of at most {}", warping::MOST_WARPED,
                       PortableKernel::most_axes);
  return warp_node({mapping, how, padding, x->shape, Box::whole(x->shape)}, x);
}

}  // namespace headrace::fn
