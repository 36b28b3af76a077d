#pragma once

#include "expr/crossing.hpp"
#include "plan/window.hpp"

namespace headrace::plan {

struct StencilKernel {
  expr::Stencil stencil;
  DType input = DType::float64;
  DType result = DType::float64;
  Shape input_shape;
};

/// The halo. It is as wide on both sides, so that it holds what a reflection at the edge needs.
std::vector<Track> tracks_of(const expr::Stencil& stencil);

/// Sorts as much of its wires as it takes to find one rank. Each step exchanges two if they are out
/// of order, and says which of the outcomes are used later.
struct Exchange {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  bool needs_low = true;
  bool needs_high = true;
};
/// The answer ends up on wire `rank`. Empty if there are too many taps for a network to pay.
std::vector<Exchange> selection_network(const expr::Stencil& stencil);

/// A box to compute at once that with its halo has at most `room` elements, or else one element.
/// A row costs as much to begin as `row_overhead` elements take.
Shape patch_for(const StencilKernel& kernel, std::int64_t room, std::int64_t row_overhead);
Shape with_halo(const expr::Stencil& stencil, Shape patch);
/// For resampling: the taps of each phase in turn, reversed, and padded to one length.
std::vector<double> phases_of(const expr::Stencil& stencil);

Shape tile_for(const StencilKernel& kernel, const Shape& extent, int workers);
double cpu_ns_per_element(const StencilKernel& kernel);
std::vector<std::string> describe(const StencilKernel& kernel,
                                  const std::vector<std::string>& names);

}  // namespace headrace::plan
