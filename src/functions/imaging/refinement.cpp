#include "functions/imaging/refinement.hpp"

#include <cmath>

#include "functions/imaging/warp.hpp"
#include "functions/ndimage/filters.hpp"
#include "functions/numpy/layout.hpp"

namespace headrace::fn {
namespace {

constexpr double certain_pixels = 0.01;
/// How far a motion may move, in multiples of its uncertainty.
constexpr double most_correction = 10;

NodePtr smoothed(const NodePtr& x, const Shape& derivatives) {
  return gaussian_filter(x, {1}, {derivatives, 3}, {Shape{1, 2}, {Boundary::constant}, NAN});
}

/// What the brightness changes by, for each parameter of the motion. The last two are the shifts.
std::vector<Term> changes_of(const NodePtr& reference, MotionModel model) {
  const Term down = smoothed(reference, {1, 0});
  const Term right = smoothed(reference, {0, 1});
  const auto from_middle = [&](std::size_t axis) {
    const auto length = reference->shape[axis];
    return (Term(along_axis(iota(length), axis, 3)) - length / 2).as(DType::float32);
  };
  const auto [y, x] = std::pair(from_middle(1), from_middle(2));
  if (model == MotionModel::translation) return {down, right};
  if (model == MotionModel::rigid) return {right * y - down * x, down, right};
  return {down * y, down * x, right * y, right * x, down, right};
}

/// From the upper triangle of the products of some columns, the least-squares coefficients of the
/// last on the others, and then the sum of the squares that remain.
std::vector<double> regression(const std::vector<double>& triangle, std::size_t columns) {
  std::vector rows(columns, std::vector<double>(columns));
  for (std::size_t i = 0, next = 0; i < columns; ++i) {
    for (auto j = i; j < columns; ++j) rows[i][j] = rows[j][i] = triangle[next++];
  }
  for (std::size_t pivot = 0; pivot + 1 < columns; ++pivot) {
    for (std::size_t i = 0; i < columns; ++i) {
      const double factor = i == pivot ? 0 : rows[i][pivot] / rows[pivot][pivot];
      for (std::size_t j = 0; j < columns; ++j) rows[i][j] -= factor * rows[pivot][j];
    }
  }
  std::vector<double> result;
  for (std::size_t i = 0; i < columns; ++i)
    result.push_back(rows[i].back() / (i + 1 < columns ? rows[i][i] : 1));
  return result;
}

/// The motion after a small one about the reference's middle.
MotionRows stepped(const MotionRows& motion, std::span<const double> step, const Shape& reference) {
  MotionRows small{{{1, 0, step.end()[-2]}, {0, 1, step.back()}}};
  if (step.size() == 3)
    small = {{{std::cos(step[0]), -std::sin(step[0]), step[1]},
              {std::sin(step[0]), std::cos(step[0]), step[2]}}};
  if (step.size() == 6)
    small = {{{1 + step[0], step[1], step[4]}, {step[2], 1 + step[3], step[5]}}};
  const Shape middle{reference[1] / 2, reference[2] / 2};
  for (const int i : {0, 1})
    small[i][2] += static_cast<double>(middle[i]) - small[i][0] * static_cast<double>(middle[0]) -
                   small[i][1] * static_cast<double>(middle[1]);
  MotionRows both{};
  for (const int i : {0, 1}) {
    for (const int j : {0, 1, 2})
      both[i][j] =
          motion[i][0] * small[0][j] + motion[i][1] * small[1][j] + (j == 2 ? motion[i][2] : 0);
  }
  return both;
}

/// The sum of the squares of how far apart two motions put four points around the middle.
double squared_difference(const MotionRows& a, const MotionRows& b, const Shape& reference) {
  double sum = 0;
  for (const double y : {0.25, 0.75}) {
    for (const double x : {0.25, 0.75}) {
      for (const int i : {0, 1})
        sum += std::pow((a[i][0] - b[i][0]) * y * static_cast<double>(reference[1]) +
                            (a[i][1] - b[i][1]) * x * static_cast<double>(reference[2]) + a[i][2] -
                            b[i][2],
                        2);
    }
  }
  return sum;
}

}  // namespace

NodePtr motions_node(const std::vector<Estimate>& estimates) {
  std::vector<double> numbers;
  for (const auto& estimate : estimates) {
    for (const auto& row : estimate.motion) numbers.insert(numbers.end(), row.begin(), row.end());
  }
  return literal(numbers, {std::ssize(estimates), 2, 3});
}

void refine_motions(const NodePtr& frames, const NodePtr& reference, MotionModel model,
                    std::vector<Estimate>& estimates, Evaluator& evaluator) {
  const auto is_certain = [](const Estimate& each) { return each.uncertainty < certain_pixels; };
  if (std::ranges::all_of(estimates, is_certain)) return;
  const auto count = frames->shape[0];
  const auto fixed = with_unit_contrast(reference);
  const auto moving = with_unit_contrast(frames);
  // A frame is taken to be the reference, moved a little, with a gain and an offset.
  auto columns = changes_of(fixed, model);
  const auto parameters = columns.size();
  columns.emplace_back(smoothed(fixed, {0}));
  for (auto& column : columns) column = kept(column);
  columns.emplace_back(1.0);
  const auto first = estimates;
  std::vector<float> lighting;  // The gain, the offset and the variance of what is left.
  for (int round = 0; round < 2; ++round) {
    const Term seen = smoothed(warp_frames(moving, motions_node(estimates),
                                           {count, reference->shape[1], reference->shape[2]},
                                           {.order = 1, .cval = NAN}, evaluator),
                               {0});
    auto all = columns;
    all.push_back(seen);
    // What has changed by itself, such as a thing that moves, counts for little.
    Term weight = 0 * (seen + columns[parameters]) + 1;
    if (round > 0) {
      const auto known = [&](std::int64_t i) {
        return Term(slice_axis(literal(lighting, {count, 1, 3}), 2, {i, i + 1}));
      };
      const auto miss = seen - known(0) * columns[parameters] - known(1);
      weight = 1 / (1 + miss * miss / (4 * known(2)));
    }
    std::vector<NodePtr> sums;
    for (std::size_t i = 0; i < all.size(); ++i) {
      for (auto j = i; j < all.size(); ++j)
        sums.push_back(reduce("nansum", weight * all[i] * all[j],
                              {.axis = Shape{1, 2}, .dtype = DType::float64}));
    }
    const auto stored = evaluator.store(stack_along(sums, 1));
    std::vector<double> triangle(sums.size());
    lighting.clear();
    for (std::int64_t frame = 0; frame < count; ++frame) {
      read_flat(*stored, frame * std::ssize(sums), std::as_writable_bytes(std::span(triangle)));
      auto fit = regression(triangle, all.size());
      const double gain = fit[parameters];
      for (const double each : {gain, fit[parameters + 1], fit.back() / triangle.end()[-3] + 1e-12})
        lighting.push_back(static_cast<float>(each));
      for (auto& each : fit) each /= -gain;
      const auto next =
          stepped(estimates[frame].motion, std::span(fit).first(parameters), reference->shape);
      const bool is_plausible = squared_difference(next, first[frame].motion, reference->shape) <
                                4 * std::pow(most_correction * first[frame].uncertainty, 2);
      estimates[frame].motion =
          is_plausible && !is_certain(first[frame]) ? next : first[frame].motion;
    }
  }
}

}  // namespace headrace::fn
