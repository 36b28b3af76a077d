// A user's code for tiles. It is promised packed buffers and a workspace, so a launch is cut into
// tiles whose buffers fit the room that was set aside before the blocks were known.
#pragma once

#include "expr/node.hpp"
#include "plan/window.hpp"

namespace headrace::plan {

struct CustomKernel {
  std::shared_ptr<const expr::UserCode> code;
  std::vector<DType> dtypes;  ///< Of the inputs, and then of the result.
  Shape input_shape;          ///< With the padding, if there is a boundary.
  Shape shape;
  std::int64_t room_bytes = 0;

  /// How far the inputs' indices are ahead of the result's along an axis.
  std::int64_t padding(std::size_t axis) const {
    return code->options.boundary ? code->options.halo[axis] : 0;
  }
  std::vector<Track> tracks() const;
  Box input_box(const Box& result) const;
  /// The user's own, for inputs of this extent.
  std::int64_t workspace_for(const Shape& inputs) const;
  /// The most that a tile of this extent takes, with its buffers.
  std::int64_t bytes_for(const Shape& extent) const;
  /// A part of the extent that fits the room, as far as whole axes allow.
  Shape fitting(Shape extent, std::int64_t least_tiles = 1) const;
};

/// Gives it room for tiles of about `wanted_bytes`, or for its halo, but at most `most_bytes`.
void make_room(CustomKernel& kernel, std::int64_t wanted_bytes, std::int64_t most_bytes);

/// How many times as long the code takes for the halos of such tiles.
double halo_overhead(const CustomKernel& kernel, const Shape& tile);

inline AxisSet whole_axes(const CustomKernel& kernel) { return kernel.code->whole; }
Shape tile_for(const CustomKernel& kernel, const Shape& extent, int workers);
/// A guess.
inline double cpu_ns_per_element(const CustomKernel& /*kernel*/) { return 5; }
std::vector<std::string> describe(const CustomKernel& kernel,
                                  const std::vector<std::string>& names);

}  // namespace headrace::plan
