#include "functions/ndimage/stencil_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "functions/ndimage/wide/wide.hpp"

namespace headrace::fn {
namespace {

using StencilKind = Stencil::Kind;

constexpr std::uint32_t most_network_wires = 1024;

}  // namespace

std::size_t Stencil::longest_axis() const {
  return size.rend() - std::ranges::max_element(size.rbegin(), size.rend()) - 1;
}

bool Stencil::is_running() const {
  const auto is_plain = [](const Tap& tap) { return tap.weight == 1 && tap.mirror_sign == 0; };
  return !size.empty() && element_count(size) == size[longest_axis()] &&
         std::ssize(taps) == element_count(size) &&
         (kind == Kind::rank ? is_extreme()
                             : kind == Kind::weigh && std::ranges::all_of(taps, is_plain));
}

Shape Stencil::exposed_taps(std::int64_t step) const {
  const auto axis = longest_axis();
  const auto pitch = pitches(size)[axis];
  std::vector<bool> is_tap(element_count(size));
  for (const auto& tap : taps) is_tap[tap.at] = true;
  Shape exposed;
  for (const auto& tap : taps) {
    const auto next = tap.at / pitch % size[axis] + step;
    if (next < 0 || next == size[axis] || !is_tap[tap.at + step * pitch]) exposed.push_back(tap.at);
  }
  return exposed;
}

std::optional<Kernel::Substitute> StencilKernel::for_gpu(const Node& node,
                                                         const Limits& limits) const {
  return by_wide_method(*this, node.arguments[0], limits);
}

Footprint StencilKernel::footprint(std::size_t /*number*/) const {
  auto ranges = identity_ranges(stencil.size.size());
  if (stencil.kind == StencilKind::resample) {
    const auto up = static_cast<double>(stencil.up);
    const auto first = (stencil.before.back() - std::ssize(stencil.taps)) / stencil.up - 2;
    const auto last = stencil.before.back() / stencil.up + 2;
    ranges.back() = {ranges.size() - 1, static_cast<double>(stencil.down) / up,
                     static_cast<double>(first), static_cast<double>(last)};
    return {ranges};
  }
  for (std::size_t axis = 0; axis < ranges.size(); ++axis) {
    const auto before = stencil.before[axis];
    ranges[axis].high = static_cast<double>(std::max(before, stencil.size[axis] - 1 - before));
    ranges[axis].low = -ranges[axis].high;
  }
  return {ranges};
}

std::vector<Exchange> selection_network(const Stencil& stencil) {
  const auto wires = static_cast<std::uint32_t>(stencil.taps.size());
  std::vector<Exchange> kept;
  if (stencil.is_extreme()) {
    for (std::uint32_t i = 1; i < wires; ++i)
      kept.push_back(stencil.rank == 0 ? Exchange{0, i, true, false}
                                       : Exchange{i - 1, wires - 1, false, true});
    return kept;
  }
  if (wires > most_network_wires) return kept;
  std::vector<bool> used(wires);
  used[stencil.rank] = true;
  const auto network = sorting_network(wires);
  for (auto step = network.rbegin(); step != network.rend(); ++step) {
    if (!used[step->low] && !used[step->high]) continue;
    kept.push_back({step->low, step->high, used[step->low], used[step->high]});
    used[step->low] = used[step->high] = true;
  }
  std::ranges::reverse(kept);
  return kept;
}

/// Doubles the axis along which the most is wasted.
Shape patch_for(const StencilKernel& kernel, std::int64_t room, std::int64_t row_overhead) {
  const auto& shape = kernel.input_shape;
  for (Shape patch(shape.size(), 1);;) {
    std::optional<Shape> best;
    double most = 0;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      Shape grown = patch;
      grown[axis] = std::min(2 * patch[axis], shape[axis]);
      const auto overhead =
          kernel.stencil.size[axis] - 1 + (axis + 1 == shape.size() ? row_overhead : 0);
      const double waste = (static_cast<double>(overhead) + 0.01 * static_cast<double>(axis + 1)) /
                           static_cast<double>(patch[axis]);
      if (grown == patch || waste <= most || element_count(with_halo(kernel.stencil, grown)) > room)
        continue;
      most = waste;
      best = grown;
    }
    if (!best) return patch;
    patch = *best;
  }
}

Shape with_halo(const Stencil& stencil, Shape patch) {
  for (std::size_t axis = 0; axis < patch.size(); ++axis) patch[axis] += stencil.size[axis] - 1;
  return patch;
}

LineWeights weights_along(const Stencil& line) {
  const auto size = element_count(line.size);
  LineWeights all{std::vector<double>(size), std::vector<bool>(size)};
  const auto add = [&](std::int64_t at, double weight) {
    all.weights[at] += weight / line.divisor;
    all.has_tap[at] = true;
  };
  for (const auto& tap : line.taps) {
    add(tap.at, tap.weight);
    if (tap.mirror_sign != 0) add(size - 1 - tap.at, tap.mirror_sign * tap.weight);
  }
  return all;
}

std::vector<double> phases_of(const Stencil& stencil) {
  const auto depth = ceil_div(std::ssize(stencil.taps), stencil.up);
  std::vector<double> phases(depth * stencil.up);
  for (std::int64_t j = 0; j < std::ssize(stencil.taps); ++j)
    phases[j % stencil.up * depth + depth - 1 - j / stencil.up] = stencil.taps[j].weight;
  return phases;
}

StencilKernel::StencilKernel(Stencil taps, const Node& argument, DType dtype, Shape domain)
    : Kernel(std::move(domain), {dtype}),
      stencil(std::move(taps)),
      input(argument.dtype),
      result(dtype),
      input_shape(argument.shape) {
  is_cheap_to_repeat = true;
  if (stencil.kind == StencilKind::resample || stencil.taps.size() < 16) return;
  const bool is_line = element_count(stencil.size) == stencil.size[stencil.longest_axis()];
  // Truncating would turn a transform's rounding into errors of one.
  const auto other = stencil.is_running()                ? Method::running
                     : stencil.kind == StencilKind::rank ? Method::sliding_rank
                     : is_line && is_inexact(result)     ? Method::transform
                                                         : method;
  const double gain = cost_by(method) / cost_by(other);
  if (gain > 1 || (other == Method::sliding_rank && !stencil.is_extreme() &&
                   stencil.taps.size() > most_network_wires))
    method = other;
  gpu_handicap = std::max(1.0, gain);
}

NodePtr apply_stencil(Stencil stencil, const NodePtr& x, DType dtype, Shape shape) {
  return call(std::make_shared<StencilKernel>(std::move(stencil), *x, dtype, std::move(shape)),
              {x});
}

Shape StencilKernel::parameters() const {
  Shape words{word_of(stencil.kind),
              word_of(stencil.mode),
              stencil.rank,
              stencil.up,
              stencil.down,
              word_of(stencil.divisor),
              word_of(stencil.outside),
              word_of(stencil.outside_key)};
  for (const auto* numbers : {&stencil.size, &stencil.before})
    words.insert(words.end(), numbers->begin(), numbers->end());
  for (const auto& tap : stencil.taps)
    words.insert(words.end(), {tap.at, word_of(tap.weight), tap.mirror_sign});
  return words;
}

/// Counts the flagged elements under its taps.
NodePtr StencilKernel::reached(std::size_t /*number*/, const NodePtr& flags) const {
  auto counter = stencil;
  if (counter.kind == StencilKind::rank) counter.kind = StencilKind::weigh;
  for (auto& tap : counter.taps)
    tap = {tap.at, tap.weight != 0 ? 1.0 : 0.0, std::abs(tap.mirror_sign)};
  counter.outside = 0;
  counter.divisor = 1;
  return Term(apply_stencil(std::move(counter), cast(flags, DType::float32), DType::float32,
                            shape)) > 0;
}

/// Halves the axis that is longest for its halo. Rows count for less, so that they stay long.
Shape StencilKernel::tile_for(const Shape& extent, int workers) const {
  auto wanted = std::clamp<std::int64_t>(element_count(extent) / (8L * workers), 1 << 13, 1 << 18);
  // These methods do as much for the halo as for the tile.
  if (method != Method::tap_by_tap)
    wanted = std::max(wanted, std::min(16 * element_count(stencil.size),
                                       ceil_div(element_count(extent), workers)));
  Shape tile = extent;
  while (element_count(tile) > wanted) {
    const auto slack = [&](std::size_t axis) {
      const auto halo = stencil.size[axis] - 1 + (axis + 1 == tile.size() ? 256 : 0);
      return static_cast<double>(tile[axis] - 1) / (static_cast<double>(halo) + 0.25);
    };
    std::size_t best = 0;
    for (std::size_t axis = 1; axis < tile.size(); ++axis) {
      if (slack(axis) > slack(best)) best = axis;
    }
    tile[best] = ceil_div(tile[best], 2);
  }
  return tile;
}

double StencilKernel::cost_by(Method way) const {
  const auto taps = static_cast<double>(stencil.taps.size());
  const bool is_last = stencil.size.empty() || stencil.longest_axis() + 1 == stencil.size.size();
  if (way == Method::running) return stencil.kind == StencilKind::weigh ? 8 : is_last ? 4 : 2.5;
  if (way == Method::transform) return is_last ? 32 : 46;
  if (way == Method::sliding_rank)
    return 40 + 2.4 * static_cast<double>(stencil.exposed_taps(1).size());
  if (stencil.kind == StencilKind::resample)
    return 6 + 0.15 * taps / static_cast<double>(stencil.up);
  if (stencil.kind == StencilKind::weigh) return 2 + 0.23 * taps;
  const double exchanges = stencil.is_extreme() ? taps : taps * std::pow(std::log2(taps), 2) / 5;
  return 0.8 + 0.035 * exchanges * static_cast<double>(width(input));
}

std::string StencilKernel::describe(const std::vector<std::string>& names) const {
  const auto what = stencil.kind == StencilKind::resample
                        ? fmt::format("resample({}, up={}, down={}, taps={})", names[0], stencil.up,
                                      stencil.down, stencil.taps.size())
                    : stencil.kind == StencilKind::weigh
                        ? fmt::format("correlate({}, size={})", names[0], to_string(stencil.size))
                        : fmt::format("rank({}, {} of {}, size={})", names[0], stencil.rank,
                                      stencil.taps.size(), to_string(stencil.size));
  return fmt::format("{} = {}", names[1], what);
}

}  // namespace headrace::fn
