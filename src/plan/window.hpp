// Work that crosses tiles is done in a sweep. The pass's domain is cut into blocks, and for each
// block its stages first fill windows in the device's memory with all that the block needs.
//
// For gaussian_filter(2 * x, (2, 2, 0)) over (1000, 512, 512), a block may be 64 frames. One stage
// reads frames and doubles them, into a window of 80. Two more filter along an axis each, and the
// pass itself writes the result. For the next block that first window slides: it keeps 16 frames,
// and its stage reads only the 64 that are new.
//
// Only fused kernels read and write stores. The others see nothing but windows.
//
// A device with its own memory can work on one block while the workers load the next. The windows
// that they load are then held twice.
#pragma once

#include "core/grid.hpp"
#include "core/view.hpp"

namespace headrace::plan {

/// The indices along one axis of an array that index i along axis `from` of a domain needs: those
/// from pace * i + low to pace * i + high, both rounded down, as far as they exist.
struct Track {
  std::size_t from = 0;
  double pace = 0;
  double low = 0;
  double high = 0;

  static Track whole(std::int64_t length) { return {.high = static_cast<double>(length - 1)}; }
  bool moves() const { return pace != 0; }
  double spread() const { return high - low; }
};

std::vector<Track> identity_tracks(std::size_t rank);
std::vector<Track> tracks_of(const Selection& selection);

struct Window {
  std::size_t store = 0;
  Shape shape{};
  std::int64_t item_bytes = 0;
  std::vector<Track> tracks{};  ///< From the pass's own domain.
  std::int64_t run = 1;         ///< What is needed along the last axis is whole runs.
  /// The axis along which it keeps what the next block needs too. There, what is needed ends with
  /// a cell of `ends`, so that no chunk is decoded for two blocks.
  std::optional<std::size_t> sliding{};
  Cuts ends{};
  std::vector<Track> bounds{};  ///< The tracks, widened to allow for that rounding.
  Shape capacity{};             ///< It is laid out in C order, as an array of this shape.
  /// Whether it holds all of some axis only because its readers do not move along it together.
  bool tangled = false;
  bool ahead = false;  ///< Whether it is filled a block early, in the other of two buffers.

  /// Empty if the block needs none of it.
  Box need(const Box& block) const;
  /// Of one buffer.
  std::int64_t bytes() const;
};

struct Pass;
struct Store;

struct Sweep {
  Grid blocks{};      ///< Of the domain, and after that of a product's depth: see product.hpp.
  bool deep = false;  ///< Whether there is one. It is then the last in the order.
  std::vector<std::size_t> order{};  ///< The axes from the slowest. Windows slide along the last.
  bool backwards = false;            ///< Along that one.
  bool whole_chunks = true;          ///< Whether windows have room to end with a chunk.
  bool overlaps = false;             ///< Whether windows may be filled ahead.
  std::vector<Window> windows{};

  /// How many stretches of the depth each block of the domain has.
  std::int64_t turns() const { return deep ? blocks.cells().back() : 1; }
  /// Without the depth.
  Grid own_blocks() const;
  /// Of those that lie in a box of the domain.
  Box block(std::int64_t number, std::int64_t turn, Box within) const;
  const Window& window(std::size_t store) const;
  const Window& filled_by(const Pass& stage) const;
  bool runs_ahead(const Pass& stage) const;
  std::int64_t bytes() const;
};

/// What the pass's domain, and then the depth, touches along each axis, block by block.
std::vector<Track> own_tracks(const Sweep& sweep);
/// The same of a stage's domain.
std::vector<Track> stage_tracks(const Pass& stage, const Window& filled);
/// Sets the sweep's windows to what its blocks need.
void fit_windows(Sweep& sweep, const Pass& pass, const std::vector<Store>& stores);

/// Tells each operand of a pass or stage where its elements lie in its window.
void address_windows(Pass& part, const Sweep& sweep);

}  // namespace headrace::plan
