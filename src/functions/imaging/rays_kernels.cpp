#include <cmath>
#include <numbers>
#include <numeric>

#include "functions/fft/transforms.hpp"
#include "functions/imaging/rays.hpp"
#include "functions/portable/portable.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::portable::rays {
#include "functions/imaging/rays.inc"
constexpr std::string_view text =
#include "generated/rays.inc.text"
    ;
}  // namespace headrace::ops::portable::rays
// NOLINTEND(modernize-avoid-c-arrays)

namespace headrace::fn {
namespace {

namespace rays = ops::portable::rays;

/// A sum along one axis of its first input, which it needs whole for each slice. If that does not
/// fit, it becomes the sum of the same kernel on parts.
class RayKernel final : public PortableKernel {
 public:
  using Part = std::function<NodePtr(const NodePtr& part, std::int64_t first)>;

  RayKernel(std::string name, PortableCode function, const rays::Settings& given, Shape domain,
            const Node& input, std::size_t summed_axis, Part part)
      : PortableKernel(std::move(name), std::move(function), given, std::move(domain), input.dtype),
        summed_axis_(summed_axis),
        part_(std::move(part)) {
    needs = {whole_footprint(input.shape)};
    needs[0].ranges[1 - summed_axis] = {summed_axis, 1};
    team_extent[summed_axis] = rays::SLICES;
  }

  NodePtr reached(std::size_t /*input*/, const NodePtr& flags) const override {
    const auto slices = reduce("any", flags, {Shape{word_of(summed_axis_), 2}});
    return broadcast(along_axis(slices, summed_axis_, 3), shape);
  }

  NodePtr split(const NodePtr& node, const Limits& limits) const override {
    const auto& x = node->arguments[0];
    const auto most = std::max<std::int64_t>(1, limits.elements(x) / 3 / x->shape[2]);
    if (x->shape[summed_axis_] <= most) return node;
    const auto each = ceil_div(x->shape[summed_axis_], ceil_div(x->shape[summed_axis_], most));
    NodePtr sum;
    for (std::int64_t first = 0; first < x->shape[summed_axis_]; first += each) {
      const auto next = part_(slice_axis(x, summed_axis_, {first, first + each}), first);
      sum = sum ? NodePtr(Term(kept(sum)) + next) : next;
    }
    return sum;
  }

 private:
  std::size_t summed_axis_;
  Part part_;
};

NodePtr turns_of(const std::vector<double>& angles, const Shape& order) {
  std::vector<float> rows;
  for (const auto number : order) {
    for (const double value :
         {std::cos(angles[number]), std::sin(angles[number]), static_cast<double>(number)})
      rows.push_back(static_cast<float>(value));
  }
  return literal(rows, {std::ssize(rows)});
}

Shape in_order(const std::vector<double>& angles) {
  Shape order(angles.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

NodePtr call_rays(const std::shared_ptr<RayKernel>& kernel, const std::vector<NodePtr>& inputs) {
  for (const auto& table : std::span(inputs).subspan(1))
    kernel->needs.push_back(whole_footprint(table->shape));
  return PortableKernel::call(kernel, inputs);
}

RayKernel::Part with_own_angles(NodePtr (*build)(const NodePtr&, const Geometry&),
                                const Geometry& geometry) {
  return [=](const NodePtr& part, std::int64_t first) {
    const auto start = geometry.angles.begin() + first;
    return build(part, {{start, start + part->shape[0]}, geometry.size, geometry.center});
  };
}

NodePtr spread_spectra(const NodePtr& spectra, const Geometry& geometry) {
  const auto& angles = geometry.angles;
  const auto period = spectra->shape[2];
  const auto buckets = std::min<std::int64_t>(4 * period, 8 * std::ssize(angles) + 8);
  const auto place_of = [&](std::int64_t number) {
    const double turns = angles[number] / std::numbers::pi;
    return std::min(buckets - 1, static_cast<std::int64_t>((turns - std::floor(turns)) *
                                                           static_cast<double>(buckets)));
  };
  auto order = in_order(angles);
  std::ranges::stable_sort(order, {}, place_of);
  std::vector<std::int32_t> before(buckets + 1);
  for (const auto number : order) ++before[place_of(number) + 1];
  std::partial_sum(before.begin(), before.end(), before.begin());
  auto kernel = std::make_shared<RayKernel>(
      "spread_spectra", HR_PORTABLE(rays, spread_spectra),
      rays::Settings{geometry.size, period, std::ssize(angles), buckets, 0, 0, 0},
      Shape{spectra->shape[1], period, period / 2 + 1}, *spectra, 0,
      with_own_angles(spread_spectra, geometry));
  kernel->element_ns = 30 + 150 * static_cast<double>(angles.size()) / static_cast<double>(period);
  return call_rays(kernel, {spectra, turns_of(angles, order), literal(before, {buckets + 1})});
}

NodePtr project_band(const NodePtr& band, const Geometry& geometry, std::int64_t first_row) {
  const auto& angles = geometry.angles;
  auto kernel = std::make_shared<RayKernel>(
      "project", HR_PORTABLE(rays, project),
      rays::Settings{geometry.size, 0, 0, 0, first_row, band->shape[1], geometry.center},
      Shape{std::ssize(angles), band->shape[0], geometry.size}, *band, 1,
      [=](const NodePtr& part, std::int64_t first) {
        return project_band(part, geometry, first_row + first);
      });
  kernel->element_ns = 2.5 * static_cast<double>(geometry.size);
  return call_rays(kernel, {band, turns_of(angles, in_order(angles))});
}

}  // namespace

NodePtr back_project(const NodePtr& filtered, const Geometry& geometry) {
  const auto& angles = geometry.angles;
  auto kernel =
      std::make_shared<RayKernel>("back_project", HR_PORTABLE(rays, back_project),
                                  rays::Settings{geometry.size, filtered->shape[2],
                                                 std::ssize(angles), 0, 0, 0, geometry.center},
                                  Shape{filtered->shape[1], geometry.size, geometry.size},
                                  *filtered, 0, with_own_angles(back_project, geometry));
  kernel->element_ns = static_cast<double>(angles.size());
  return call_rays(kernel, {filtered, turns_of(angles, in_order(angles))});
}

NodePtr back_project_spectra(const NodePtr& spectra, const Geometry& geometry) {
  const auto size = geometry.size;
  const auto period = spectra->shape[2];
  auto image = spread_spectra(spectra, geometry);
  image = slice_axis(unscaled_transform(Fourier::Kind::inverse, image, 1, period), 1, {0, size});
  image = slice_axis(unscaled_transform(Fourier::Kind::to_real, image, 2, period), 2, {0, size});
  // Spreading has multiplied the image by the Gaussian's transform.
  std::vector<float> gains;
  std::vector<std::int64_t> squares;
  for (auto at = -(size / 2); at < size - size / 2; ++at) {
    const double away = std::numbers::pi * static_cast<double>(at) / static_cast<double>(period);
    gains.push_back(static_cast<float>(std::exp(2 * rays::VARIANCE * away * away) /
                                       std::sqrt(2 * std::numbers::pi * rays::VARIANCE)));
    squares.push_back(at * at);
  }
  const auto is_seen =
      Term(literal(squares, {size, 1})) + literal(squares, {size}) <= (size / 2) * (size / 2);
  return where(is_seen, Term(image) * literal(gains, {size, 1}) * literal(gains, {size}), 0);
}

NodePtr project(const NodePtr& volume, const Geometry& geometry) {
  return project_band(volume, geometry, 0);
}

}  // namespace headrace::fn
