#include "plan/custom.hpp"

#include <fmt/ranges.h>

#include <headrace/text.hpp>

#include "plan/footprint.hpp"

namespace headrace::plan {
namespace {

/// A call may be to an interpreter, so it is not given less just to share out the work.
constexpr std::int64_t least_shared_elements = 1 << 16;

/// Capped above any budget, so that sums cannot overflow.
std::int64_t aligned_bytes(std::int64_t count, std::int64_t each, std::int64_t more = 0) {
  const double bytes = static_cast<double>(count) * static_cast<double>(each);
  return round_up(static_cast<std::int64_t>(std::min(bytes, 0x1p43)) + more, buffer_alignment);
}

/// The most that a tile of this extent needs of the inputs.
Shape with_halo(const CustomKernel& kernel, Shape extent) {
  for (std::size_t axis = 0; axis < extent.size(); ++axis) {
    const auto all = kernel.input_shape[axis];
    extent[axis] = kernel.code->whole[axis]
                       ? all
                       : std::min(all, extent[axis] + 2 * kernel.code->options.halo[axis]);
  }
  return extent;
}

}  // namespace

std::vector<Track> CustomKernel::tracks() const {
  auto tracks = identity_tracks(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    tracks[axis].low = static_cast<double>(padding(axis) - code->options.halo[axis]);
    tracks[axis].high = static_cast<double>(padding(axis) + code->options.halo[axis]);
    if (code->whole[axis]) tracks[axis] = Track::whole(input_shape[axis]);
  }
  return tracks;
}

Box CustomKernel::input_box(const Box& result) const {
  return Window{.shape = input_shape, .tracks = tracks()}.need(result);
}

std::int64_t CustomKernel::workspace_for(const Shape& inputs) const {
  return aligned_bytes(element_count(inputs), code->options.workspace_bytes_per_element,
                       code->options.workspace_bytes);
}

std::int64_t CustomKernel::bytes_for(const Shape& extent) const {
  const auto inputs = with_halo(*this, extent);
  auto bytes = workspace_for(inputs) + aligned_bytes(element_count(extent), width(dtypes.back()));
  for (std::size_t i = 0; i + 1 < dtypes.size(); ++i)
    bytes += aligned_bytes(element_count(inputs), width(dtypes[i]));
  return bytes;
}

/// Halves the outermost axis that has no halo, or else the one that is longest for its halo.
Shape CustomKernel::fitting(Shape extent, std::int64_t least_tiles) const {
  const auto most = std::max(least_shared_elements, ceil_div(element_count(extent), least_tiles));
  while (bytes_for(extent) > room_bytes || element_count(extent) > most) {
    std::optional<std::size_t> best;
    const auto slack = [&](std::size_t axis) {
      return static_cast<double>(extent[axis]) / static_cast<double>(code->options.halo[axis]);
    };
    for (std::size_t axis = 0; axis < extent.size(); ++axis) {
      if (!code->whole[axis] && extent[axis] > 1 && (!best || slack(axis) > slack(*best)))
        best = axis;
    }
    if (!best) break;
    extent[*best] = ceil_div(extent[*best], 2);
  }
  return extent;
}

void make_room(CustomKernel& kernel, std::int64_t wanted_bytes, std::int64_t most_bytes) {
  const auto tile_of = [&](std::int64_t halos) {
    auto tile = kernel.shape;
    for (std::size_t axis = 0; axis < tile.size(); ++axis) {
      if (!kernel.code->whole[axis])
        tile[axis] =
            std::clamp<std::int64_t>(halos * kernel.code->options.halo[axis], 1, tile[axis]);
    }
    return tile;
  };
  const auto roomy =
      std::max(wanted_bytes + kernel.code->options.workspace_bytes, kernel.bytes_for(tile_of(16)));
  // With less than a halo's length in a tile, or no more than the fixed workspace, it would crawl.
  kernel.room_bytes =
      std::min(kernel.bytes_for(kernel.shape),
               std::max(std::min(roomy, most_bytes),
                        kernel.bytes_for(tile_of(1)) + std::min(wanted_bytes, 16 * KiB)));
}

double halo_overhead(const CustomKernel& kernel, const Shape& tile) {
  const auto cut = ~kernel.code->whole;
  return static_cast<double>(element_count(restrict_to(with_halo(kernel, tile), cut))) /
         static_cast<double>(element_count(restrict_to(tile, cut)));
}

Shape tile_for(const CustomKernel& kernel, const Shape& extent, int workers) {
  return kernel.fitting(extent, workers);
}

std::vector<std::string> describe(const CustomKernel& kernel,
                                  const std::vector<std::string>& names) {
  return {fmt::format(
      "{} = {}({}), with a halo of {}", names.back(), printable(kernel.code->options.name),
      fmt::join(names.begin(), names.end() - 1, ", "), to_string(kernel.code->options.halo))};
}

}  // namespace headrace::plan
