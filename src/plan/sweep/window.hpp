// Work that crosses tiles is done in a sweep. The pass's domain is cut into blocks, and for each
// block its stages first fill windows in the device's memory with all that the block needs.
//
// For gaussian_filter(2 * x, (2, 2, 0)) over (1000, 512, 512), a block may be 64 frames. One stage
// reads frames and doubles them, into a window of 80. Two more filter along an axis each, and the
// pass itself writes the result. For the next block that first window slides: it keeps 16 frames,
// and its stage reads only the 64 that are new. Windows are then made smaller: see folding.hpp.
//
// Only fused kernels read and write stores. The others see nothing but windows.
//
// A kernel that sums over a depth, as a product does, gives the sweep one more axis. For each
// block, the stages before it take turns along that axis, and each turn adds to its window. Then
// the stages after it run once.
//
// A device with its own memory can work on one block while the workers load the next and write the
// last. The windows that they use are then held once more for each.
#pragma once

#include <map>
#include "core/geometry/grid.hpp"
#include "core/geometry/view.hpp"
#include "graph/kernel.hpp"

namespace headrace::plan {

using graph::AxisRange;

struct Window {
  std::size_t store = 0;
  Shape shape{};
  std::int64_t item_bytes = 0;
  std::vector<AxisRange> ranges{};      ///< From a block, as `Sweep::extended` gives it.
  Shape cell = Shape(shape.size(), 1);  ///< What is needed is whole cells of its kernel.
  /// The axis along which it keeps what the next block needs too. There, what is needed ends with
  /// a cell of `ends`, so that no chunk is decoded for two blocks.
  std::optional<std::size_t> sliding{};
  Cuts ends{};
  std::vector<AxisRange> bounds{};  ///< The ranges, widened to allow for that rounding.
  Shape capacity{};                 ///< It is laid out in C order, as an array of this shape.
  /// Whether it holds all of some axis only because its readers do not move along it together.
  bool tangled = false;
  bool ahead = false;   ///< Whether it is filled a block early.
  bool behind = false;  ///< Whether the pass itself reads it a block late.
  /// How much a block needs before the range along which it slides, which is by then spent.
  std::int64_t dropped = 0;
  std::optional<std::size_t> room{};  ///< The sweep's, if it has no memory of its own.

  /// Empty if the block needs none of it.
  Box need(const Box& block) const;
  /// The same for a block that leads in to the one which starts at `first` along the sweep.
  Box need(const Box& block, std::int64_t first) const;
  /// Takes so much off the start of the range along which it slides, for blocks of this length.
  void drop(double length, std::int64_t block);
  int buffers() const { return 1 + (ahead ? 1 : 0) + (behind ? 1 : 0); }
  /// Of one buffer.
  std::int64_t bytes() const;
};

struct Pass;
struct Store;

struct Sweep {
  Grid blocks{};                     ///< Of the domain, and after that of a kernel's depth.
  bool deep = false;                 ///< Whether there is one. It is then the last in the order.
  std::vector<std::size_t> order{};  ///< The axes from the slowest. Windows slide along the last.
  bool backwards = false;            ///< Along that one.
  bool whole_chunks = true;          ///< Whether windows have room to end with a chunk.
  bool overlaps = false;             ///< Whether windows may be filled ahead.
  bool folds = true;                 ///< Whether they are folded.
  bool lags = false;                 ///< Whether the pass itself runs a block behind its stages.
  std::int64_t lead_in = 0;          ///< For how many blocks before each line the stages alone run.
  Shape rooms{};                     ///< The bytes of each buffer that windows share.
  std::vector<Window> windows{};
  std::map<std::size_t, std::size_t> positions{};  ///< Of each store among those.

  /// What a kernel needs of one input, if no ranges can say that. Its axes follow the block's own.
  struct Irregular {
    std::shared_ptr<const graph::Footprint> footprint;
    std::size_t filled = 0;  ///< The store of the window that the kernel fills.
    Shape input;
  };
  std::vector<Irregular> irregulars{};
  Shape largest_block{};  ///< With their axes.

  /// The block, followed by the box that it needs for each of those.
  Box extended(Box block) const;

  /// How many stretches of the depth each block of the domain has.
  std::int64_t turns() const { return deep ? blocks.cells().back() : 1; }
  /// Without the depth.
  Grid own_blocks() const;
  /// Of those that lie in a box of the domain. A negative turn is so many blocks before it.
  Box block(std::int64_t number, std::int64_t turn, Box within) const;
  /// It is negative where the block starts a line that has a lead-in.
  std::int64_t first_turn(std::int64_t number, const Box& within) const;
  const Window& window(std::size_t store) const;
  const Window& filled_by(const Pass& stage) const;
  bool runs_ahead(const Pass& stage) const;
  std::int64_t bytes() const;
};

/// What the pass's domain, and then the depth, touches along each axis, block by block.
std::vector<AxisRange> own_ranges(const Sweep& sweep);
/// The same of a stage's domain.
std::vector<AxisRange> stage_ranges(const Pass& stage, const Window& filled);
/// Sets the sweep's windows to what its blocks need.
void fit_windows(Sweep& sweep, const Pass& pass, const std::vector<Store>& stores);

/// Tells each operand of a pass or stage where its elements lie in its window.
void address_windows(Pass& part, const Sweep& sweep);

}  // namespace headrace::plan
