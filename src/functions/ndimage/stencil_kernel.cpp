#include "functions/ndimage/stencil_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace headrace::fn {
namespace {

using StencilKind = Stencil::Kind;

constexpr std::uint32_t most_network_wires = 1024;

/// Batcher's merge exchange, which sorts any number of wires.
std::vector<Exchange> sorting_network(std::uint32_t wires) {
  std::vector<Exchange> network;
  for (std::uint32_t half = 1; half < wires; half *= 2) {
    for (auto gap = half; gap > 0; gap /= 2) {
      for (auto first = gap % half; first + gap < wires; first += 2 * gap) {
        for (auto low = first; low < first + gap && low + gap < wires; ++low) {
          if (low / (2 * half) == (low + gap) / (2 * half)) network.push_back({low, low + gap});
        }
      }
    }
  }
  return network;
}

}  // namespace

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
  const auto wanted =
      std::clamp<std::int64_t>(element_count(extent) / (8L * workers), 1 << 13, 1 << 18);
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

double StencilKernel::cpu_ns_per_element() const {
  const auto taps = static_cast<double>(stencil.taps.size());
  if (stencil.kind == StencilKind::resample)
    return 3 + 0.1 * taps / static_cast<double>(stencil.up);
  if (stencil.kind == StencilKind::weigh) return 3 + 0.35 * taps;
  const double exchanges = stencil.is_extreme() ? taps : taps * std::pow(std::log2(taps), 2) / 5;
  return 1 + 0.044 * exchanges * static_cast<double>(width(input));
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
