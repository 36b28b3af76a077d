#pragma once

#include "functions/builders.hpp"
#include "functions/selection/network.hpp"

namespace headrace::fn {

/// Element i is made from the argument's elements i - before up to i - before + size.
struct Stencil {
  enum class Kind : std::uint8_t {
    weigh,  ///< Adds up the taps in their order, in double precision, and divides.
    rank,   ///< Picks the tap of this rank. The elements are unsigned keys.
    /// Along the last axis, element m is the sum of taps[j].weight * x[k] over all j and k with
    /// j + k * up == m * down + before.
    resample,
  };
  struct Tap {
    std::int64_t at = 0;  ///< In the window, in C order.
    double weight = 1;
    int mirror_sign = 0;  ///< Adds this times the element as far from the window's end, first.
  };

  Kind kind = Kind::weigh;
  Shape size{};
  Shape before{};
  std::vector<Tap> taps{};
  Boundary mode = Boundary::constant;  ///< Never `wrap`, which builders make by padding.
  double outside = 0;
  std::uint64_t outside_key = 0;
  double divisor = 1;
  std::int64_t rank = 0;
  std::int64_t up = 1;
  std::int64_t down = 1;

  /// Whether its rank is that of the least or the greatest tap.
  bool is_extreme() const { return rank == 0 || rank + 1 == std::ssize(taps); }
  std::size_t longest_axis() const;
  /// Whether its taps are a whole line of plain ones, to add up or to find an extreme of.
  bool is_running() const;
  /// The places of the taps that have no other a step along its longest axis, of 1 or -1.
  Shape exposed_taps(std::int64_t step) const;
};

class StencilKernel final : public Kernel {
 public:
  StencilKernel(Stencil taps, const Node& argument, DType dtype, Shape domain);

  std::string name() const override { return "stencil"; }
  Shape parameters() const override;
  /// The halo is as wide on both sides, so that it holds what a reflection at the edge needs.
  Footprint footprint(std::size_t number) const override;
  NodePtr reached(std::size_t number, const NodePtr& flags) const override;
  /// A wide window has a kernel of its own.
  std::optional<Substitute> for_gpu(const Node& node, const Limits& limits) const override;
  double cpu_ns_per_element() const override { return cost_by(method); }
  Shape tile_for(const Shape& extent, int workers) const override;
  std::string describe(const std::vector<std::string>& names) const override;

  /// What a result that was worked out in this dtype becomes first: SciPy truncates a float, and
  /// then wraps it.
  DType rounded_from(DType work) const {
    return is_inexact(work) && !is_inexact(result) && result != DType::uint64 ? DType::int64 : work;
  }

  /// The best way for a core. The others' time grows little or not at all with the window.
  enum class Method : std::uint8_t { tap_by_tap, running, sliding_rank, transform };

  Stencil stencil;
  DType input;
  DType result;
  Shape input_shape;
  Method method = Method::tap_by_tap;

 private:
  double cost_by(Method way) const;
};

NodePtr apply_stencil(Stencil stencil, const NodePtr& x, DType dtype, Shape shape);

/// Sorts as much as it takes to find one rank. The answer ends up on wire `rank`. Empty if there
/// are too many taps for a network to pay.
std::vector<Exchange> selection_network(const Stencil& stencil);

/// A box to compute at once that with its halo has at most `room` elements, or else one element.
/// A row costs as much to begin as `row_overhead` elements take.
Shape patch_for(const StencilKernel& kernel, std::int64_t room, std::int64_t row_overhead);
Shape with_halo(const Stencil& stencil, Shape patch);

/// For each place of a window along one axis, with the divisor taken in.
struct LineWeights {
  std::vector<double> weights;
  std::vector<bool> has_tap;
};
LineWeights weights_along(const Stencil& line);
/// The least result of a transform that is far enough above its rounding, as a share of the usual.
inline double least_trusted_share(DType result) {
  return result == DType::float32 ? 0x1p-20 : 0x1p-8;
}

/// For resampling: the taps of each phase in turn, reversed, and padded to one length.
std::vector<double> phases_of(const Stencil& stencil);

}  // namespace headrace::fn
