#include <cmath>

#include "core/geometry/grid.hpp"
#include "functions/imaging/features.hpp"
#include "functions/ndimage/filters.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/portable/portable.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::portable::sift {
#include "functions/imaging/sift.inc"
constexpr std::string_view text =
#include "generated/sift.inc.text"
    ;
}  // namespace headrace::ops::portable::sift

namespace headrace::ops::portable::matching {
#include "functions/imaging/matching.inc"
constexpr std::string_view text =
#include "generated/matching.inc.text"
    ;
}  // namespace headrace::ops::portable::matching
// NOLINTEND(modernize-avoid-c-arrays)

namespace headrace::fn {
namespace {

namespace sift = ops::portable::sift;
namespace matching = ops::portable::matching;

constexpr std::int64_t longest_feature_cell = 288;
constexpr std::int64_t shortest_octave = 14;

/// The spacing of the first octave's pixels. A large frame has enough keypoints without the finest.
double finest_spacing(const Shape& frames, bool for_alignment) {
  const auto pixels = static_cast<double>(frames[1]) * static_cast<double>(frames[2]);
  if (!for_alignment || pixels < 0x1p19) return 0.5;
  double spacing = 1;
  while (pixels / spacing / spacing > 0x1p24) spacing *= 2;
  return spacing;
}

/// `slots_for` is told a cell's pixels, and how many cells there are.
template <class Slots>
NodePtr octave_records(const NodePtr& x, double spacing, double blur, Slots slots_for) {
  sift::Settings given{.input = {x->shape[1], x->shape[2]},
                       .cell = {},
                       .doubles = spacing < 1 ? 1 : 0,
                       .slots = 0,
                       .most_pixels = 1,
                       .blur = blur,
                       .spacing = spacing};
  Shape domain{x->shape[0]};
  Footprint cells{identity_ranges(3)};
  for (const std::size_t axis : {0, 1}) {
    const auto length = ((given.input[axis] - 1) << given.doubles) + 1;
    const auto cell = given.cell[axis] =
        round_up(ceil_div(length, ceil_div(length, longest_feature_cell)), 2);
    domain.push_back(ceil_div(length, cell));
    given.most_pixels *=
        round_up(cell + (domain.back() > 1 ? 2 * sift::HALO : 2 * sift::MARGIN), 4);
    const auto in_input = [&](std::int64_t pixels) {
      return static_cast<double>(pixels >> given.doubles);
    };
    cells.ranges[axis + 1] = {axis + 1, in_input(cell), -in_input(sift::HALO),
                              in_input(cell + sift::HALO)};
  }
  given.slots = slots_for(given.cell[0] * given.cell[1], domain[1] * domain[2]);
  domain.insert(domain.end(), {given.slots, sift::RECORD_BYTES});
  auto kernel = std::make_shared<PortableKernel>("sift", HR_PORTABLE(sift, features), given, domain,
                                                 DType::uint8);
  kernel->needs = {cells};
  kernel->whole_axes.set(3).set(4);
  kernel->block_extent = restrict_to(domain, kernel->whole_axes);
  kernel->block_bytes = (4 * sift::PLANES + 9) * given.most_pixels + 8 +
                        given.slots * word_of(sizeof(sift::Keypoint));
  kernel->shared_bytes = 4 * PortableKernel::most_block_threads;
  kernel->element_ns = 60 + 20 * static_cast<double>(given.most_pixels) /
                                static_cast<double>(given.slots * sift::RECORD_BYTES);
  return reshape(kept(PortableKernel::call(kernel, {x})), {domain[0], -1, sift::RECORD_BYTES});
}

/// Filled up with NaNs, to a multiple of this length.
NodePtr padded_with_nans(const NodePtr& x, std::size_t axis, std::int64_t multiple) {
  std::vector<Padding> widths(x->shape.size());
  widths[axis].after = round_up(x->shape[axis], multiple) - x->shape[axis];
  return pad(x, widths, Boundary::constant, number(double{NAN}));
}

NodePtr nearest_node(const NodePtr& queries, const NodePtr& references);

class NearestKernel final : public PortableKernel {
 public:
  using PortableKernel::PortableKernel;

  /// Into the nearest among each half of the references.
  NodePtr split(const NodePtr& node, const Limits& limits) const override {
    const auto& references = node->arguments[1];
    if (element_count(references->shape) <= limits.elements(references) / 3 ||
        references->shape[0] <= matching::REFERENCES)
      return node;
    const auto half = round_up(references->shape[0] / 2, matching::REFERENCES);
    const auto among = [&](const Slice& part) {
      const auto whole = nearest_node(node->arguments[0], slice_axis(references, 0, part));
      const auto found = kept(kernel_of(*whole)->split(whole, limits));
      return std::array<Term, 3>{slice_axis(found, 1, {0, 1}), slice_axis(found, 1, {1, 2}),
                                 slice_axis(found, 1, {2})};
    };
    const auto [a, b] = std::pair(among({0, half}), among({half}));
    return concatenate({where(b[1] < a[1], b[0] + half, a[0]), minimum(a[1], b[1]),
                        minimum(maximum(a[1], b[1]), minimum(a[2], b[2]))},
                       1);
  }
};

NodePtr nearest_node(const NodePtr& queries, const NodePtr& references) {
  using ops::portable::f32, ops::portable::f64;
  const auto length = references->shape[1];
  auto kernel = std::make_shared<NearestKernel>(
      "nearest",
      queries->dtype == DType::float32 ? HR_PORTABLE(matching, nearest<f32>)
                                       : HR_PORTABLE(matching, nearest<f64>),
      matching::Settings{references->shape[0], length, 0, 0, 0, 0},
      Shape{queries->shape[0], 3, queries->shape[2]}, DType::float64);
  kernel->needs = {{identity_ranges(3)}, whole_footprint(references->shape)};
  kernel->needs[0].ranges[1] = AxisRange::whole(length);
  kernel->whole_axes.set(1);
  kernel->cell[2] = matching::QUERIES;
  kernel->thread_extent = {1, 3, matching::QUERIES};
  kernel->element_ns = 0.03 * static_cast<double>(element_count(references->shape));
  kernel->is_compute_bound = true;
  return PortableKernel::call(kernel, {queries, references});
}

}  // namespace

NodePtr with_unit_contrast(const NodePtr& frames) {
  const Term given = frames->dtype == DType::boolean ? cast(frames, DType::uint8) : frames;
  const auto x = is_inexact(given->dtype) ? where(ufunc("isfinite", {given}), given, NAN) : given;
  const auto over_frame = [&](std::string_view name, const NodePtr& values) {
    return Term(reduce(name, values, {Shape{1, 2}, true})).as(DType::float64);
  };
  const auto work = converts_exactly(x->dtype, DType::float32) ? DType::float32 : DType::float64;
  const auto centred = x.as(work) - over_frame("nanmean", x).as(work);
  const auto scale = minimum(over_frame("nanmax", x) - over_frame("nanmin", x),
                             5 * over_frame("nanmean", ufunc("abs", {centred})));
  return cast(centred * (1 / scale).as(work), DType::float32);
}

NodePtr feature_records(const NodePtr& frames, bool for_alignment) {
  const auto finest = finest_spacing(frames->shape, for_alignment);
  auto wanted = std::clamp<std::int64_t>(frames->shape[1] * frames->shape[2] / 256, 768, 2048);
  auto x = with_unit_contrast(without_labels(frames));
  std::vector<NodePtr> octaves;
  const auto add = [&](double spacing, double blur) {
    if (spacing < finest) return;
    octaves.push_back(
        octave_records(x, spacing, blur, [&](std::int64_t pixels, std::int64_t cells) {
          if (!for_alignment) return std::max<std::int64_t>(16, pixels / (spacing < 1 ? 96 : 32));
          const auto share = spacing < 1 ? wanted / 3 : wanted * 2 / 3;
          wanted -= share;
          return std::max<std::int64_t>(4, share / cells);
        }));
  };
  // Lowe takes a camera's picture to have half a pixel of blur. Each later octave has a whole one.
  const auto shorter = [&] { return std::min(x->shape[1], x->shape[2]); };
  if (2 * shorter() > shortest_octave) add(0.5, 1);
  for (int octave = 0; shorter() >= shortest_octave; ++octave) {
    const double blur = octave == 0 ? 0.5 : 1;
    add(std::exp2(octave), blur);
    for (const std::int64_t axis : {1, 2})
      x = slice_axis(gaussian_filter(x, {std::sqrt(4 - blur * blur)}, {.radius = {6}},
                                     {axis, {Boundary::mirror}}),
                     axis, {.step = 2});
    x = kept(x);
  }
  if (octaves.empty())
    return full({frames->shape[0], 1, sift::RECORD_BYTES}, whole_number(0), DType::uint8);
  return concatenate(octaves, 1);
}

NodePtr nearest_descriptors(const NodePtr& queries, const NodePtr& references) {
  const auto found = nearest_node(padded_with_nans(swapaxes(queries, 1, 2), 2, matching::QUERIES),
                                  padded_with_nans(references, 0, matching::REFERENCES));
  return slice_axis(found, 2, {0, queries->shape[1]});
}

NodePtr fitted_motions(const NodePtr& frames, const NodePtr& reference, MotionModel model,
                       std::uint64_t seed) {
  const auto own = kept(feature_records(frames, true));
  const auto other = index(kept(feature_records(reference, true)), {0});
  const auto descriptors = [](const NodePtr& records) {
    return cast(slice_axis(records, records->shape.size() - 1, {keypoint_bytes}), DType::float32);
  };
  // The last byte of a sigma is never 0.
  const auto references = where(Term(slice_axis(other, 1, {11, 12})) > 0, descriptors(other), NAN);
  const auto found = nearest_descriptors(descriptors(own), references);
  const auto slots = own->shape[1];
  const matching::Settings given{
      slots,          0,
      word_of(model), std::int64_t{32} << 2 * word_of(model),
      word_of(seed),  2 * std::max(1.0, finest_spacing(frames->shape, true))};
  auto kernel = std::make_shared<PortableKernel>(
      "fit_motion", HR_PORTABLE(matching, fit_motion), given,
      Shape{own->shape[0], matching::UNCERTAINTY + 1}, DType::float64);
  const std::vector inputs{slice_axis(own, 2, {0, keypoint_bytes}),
                           slice_axis(other, 1, {0, keypoint_bytes}), found};
  kernel->needs = {leading_footprint(1, inputs[0]->shape), whole_footprint(inputs[1]->shape),
                   leading_footprint(1, found->shape)};
  kernel->whole_axes.set(1);
  kernel->block_extent = {1, kernel->shape[1]};
  kernel->block_bytes = slots * word_of(sizeof(matching::Match));
  kernel->shared_bytes = 8 * PortableKernel::most_block_threads;
  kernel->element_ns = static_cast<double>(slots * given.trials) / 8;
  return PortableKernel::call(kernel, inputs);
}

}  // namespace headrace::fn
