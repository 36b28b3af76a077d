// A user's code for tiles. It is promised packed buffers and a workspace, so a launch is cut into
// tiles whose buffers fit the room that was set aside before the blocks were known.
#pragma once

#include "functions/builders.hpp"

namespace headrace::fn {

/// Its options have a halo for each axis, which is part of the inputs if there is a boundary.
struct UserCode {
  TileKernel kernel;
  TileOptions options;
  AxisSet whole;
};

/// Its inputs have one shape.
class CustomKernel final : public Kernel {
 public:
  CustomKernel(std::shared_ptr<const UserCode> given, const std::vector<NodePtr>& inputs,
               std::vector<DType> results, Shape domain);

  std::string name() const override { return "custom"; }
  Shape parameters() const override { return {reinterpret_cast<std::intptr_t>(code.get())}; }
  const TileKernel* user_code() const override { return &code->kernel; }
  Footprint footprint(std::size_t input) const override;
  KernelPtr fitted(const Node& node, const Limits& limits) const override;
  std::string obstacle(std::int64_t available_bytes) const override;
  /// A guess.
  double cpu_ns_per_element() const override { return 5; }
  /// The code also goes over the halos.
  double slowdown(const Shape& tile, std::int64_t turn) const override;
  Shape tile_for(const Shape& extent, int workers) const override;
  std::string describe(const std::vector<std::string>& names) const override;

  /// How far the inputs' indices are ahead of the result's along an axis.
  std::int64_t padding(std::size_t axis) const {
    return code->options.boundary ? code->options.halo[axis] : 0;
  }
  Box input_box(const Box& result) const;
  /// The user's own, for inputs of this extent.
  std::int64_t workspace_for(const Shape& inputs) const;
  /// The most that a tile of this extent takes, with its buffers.
  std::int64_t bytes_for(const Shape& extent) const;
  /// A part of the extent that fits the room, as far as whole axes allow.
  Shape fitting(Shape extent, std::int64_t least_tiles = 1) const;

  std::shared_ptr<const UserCode> code;
  std::vector<DType> dtypes;  ///< Of the inputs.
  Shape input_shape;          ///< With the padding, if there is a boundary.
  std::int64_t room_bytes = 0;
};

}  // namespace headrace::fn
