#include "functions/custom/custom_kernel.hpp"

#include <fmt/ranges.h>

#include <headrace/text.hpp>

namespace headrace::fn {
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

/// Gives it room for tiles of about `wanted_bytes`, or for its halo, but at most `most_bytes`.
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

}  // namespace

Footprint CustomKernel::footprint(std::size_t /*input*/) const {
  auto ranges = identity_ranges(shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    ranges[axis].low = static_cast<double>(padding(axis) - code->options.halo[axis]);
    ranges[axis].high = static_cast<double>(padding(axis) + code->options.halo[axis]);
    if (code->whole[axis]) ranges[axis] = AxisRange::whole(input_shape[axis]);
  }
  return {ranges};
}

Box CustomKernel::input_box(const Box& result) const {
  return box_of(footprint(0).ranges, result, input_shape);
}

std::int64_t CustomKernel::workspace_for(const Shape& inputs) const {
  return aligned_bytes(element_count(inputs), code->options.workspace_bytes_per_element,
                       code->options.workspace_bytes);
}

std::int64_t CustomKernel::bytes_for(const Shape& extent) const {
  const auto inputs = with_halo(*this, extent);
  auto bytes = workspace_for(inputs);
  for (const auto dtype : dtypes) bytes += aligned_bytes(element_count(inputs), width(dtype));
  for (const auto dtype : outputs) bytes += aligned_bytes(element_count(extent), width(dtype));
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

double CustomKernel::slowdown(const Shape& tile, std::int64_t /*turn*/) const {
  const auto own = fitting(tile);
  return static_cast<double>(element_count(restrict_to(with_halo(*this, own), ~whole_axes))) /
         static_cast<double>(element_count(restrict_to(own, ~whole_axes)));
}

CustomKernel::CustomKernel(std::shared_ptr<const UserCode> given,
                           const std::vector<NodePtr>& inputs, std::vector<DType> results,
                           Shape domain)
    : Kernel(std::move(domain), std::move(results)),
      code(std::move(given)),
      input_shape(inputs[0]->shape) {
  for (const auto& input : inputs) dtypes.push_back(input->dtype);
  whole_axes = code->whole;
}

KernelPtr CustomKernel::fitted(const Node& /*node*/, const Limits& limits) const {
  auto copy = std::make_shared<CustomKernel>(*this);
  const auto usual_bytes = limits.has_own_memory ? 256 * MiB : 8 * MiB;
  make_room(*copy,
            limits.tile_bytes > 0 ? limits.tile_bytes * (std::ssize(dtypes) + std::ssize(outputs))
                                  : usual_bytes,
            limits.workspace_bytes);
  return copy;
}

std::string CustomKernel::obstacle(std::int64_t available_bytes) const {
  if (room_bytes <= available_bytes / 8) return {};
  return fmt::format("each tile of {} takes {}, for its whole axes, halo and workspace",
                     printable(code->options.name), format_bytes(room_bytes));
}

Shape CustomKernel::tile_for(const Shape& extent, int workers) const {
  return fitting(extent, workers);
}

std::string CustomKernel::describe(const std::vector<std::string>& names) const {
  const auto results = names.begin() + std::ssize(dtypes);
  return fmt::format("{} = {}({}), with a halo of {}", fmt::join(results, names.end(), ", "),
                     printable(code->options.name), fmt::join(names.begin(), results, ", "),
                     to_string(code->options.halo));
}

}  // namespace headrace::fn
