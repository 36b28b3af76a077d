// What the workers of one pass share, and the steps that are the same on every device.
#pragma once

#include "exec/monitor.hpp"
#include "exec/pipeline/prefetch.hpp"
#include "exec/prepared.hpp"
#include "exec/stores.hpp"
#include "io/commit/chunk_log.hpp"

namespace headrace::exec {

class ReadAhead;

struct Worker {
  int number = 0;
  Lane lane;
  std::span<std::byte> spare;
};

/// A buffer for each operand of a pass, or null.
using Buffers = std::vector<std::byte*>;

/// Where a window lies. Its first element has the number `origin` in the whole array, were that
/// laid out with the window's pitches.
struct WindowPlace {
  std::byte* data = nullptr;
  std::int64_t origin = 0;
};

/// Where a device stands among those that share a pass.
struct Seat {
  int rank = 0;
  int first_lane = 0;      ///< Of its workers and streams, in a trace.
  Peers* peers = nullptr;  ///< Null unless they run the same plan.
  /// With checkpoints, the accumulators that they merge wait here until the pass ends. Nobody then
  /// waits for a peer that has paused.
  io::ChunkLog* withheld = nullptr;
};

struct PassContext {
  const plan::Pass& pass;
  const Prepared& prepared;
  Device& device;
  const Stores& stores;
  Monitor& monitor;
  const Prefetch* prefetch;  ///< Or null.
  Seat seat{};
  bool is_stage = false;
  Box share = Box::whole(pass.domain);  ///< This rank's.
  Buffers resident{};                   ///< In the device's memory.
  ReadAhead* ahead = nullptr;
  Depth depth{};
  std::vector<WindowPlace> windows{};  ///< For each operand, as the box that it runs needs them.
  Grid pieces = pass.spread(pass.pieces);
  Grid tiles = pass.spread(pass.tiles);
  Grid tasks = pass.spread(pass.tasks);

  /// Reports a tile as done.
  void advance(const Box& tile) const {
    if (!is_stage) monitor.advance(element_count(tile.extent));
  }

  /// Takes a buffer for each operand with this residence.
  void carve(Arena& arena, plan::Residence residence, Buffers& buffers) const;

  /// The operand's elements in a box of the domain, packed.
  std::int64_t bytes_in(std::size_t operand, const Box& box) const;
  void read(const Worker& worker, std::size_t operand, const Box& box, std::byte* to) const;
  /// The same as they are stored. False if only `read` will do.
  bool fetch(const Worker& worker, std::size_t operand, const Box& box, Packet& packet) const;
  /// To each of the operand's stores. For a state, `from` holds finished results. Returns the bytes
  /// stored.
  std::int64_t write(const Worker& worker, std::size_t operand, const Box& box,
                     const std::byte* from) const;
  /// The same for the box's chunks as they are stored, which have these sizes.
  void write_encoded(const Worker& worker, std::size_t operand, const Box& box,
                     std::span<const std::uint32_t> sizes, const std::byte* from) const;
  /// Reads and writes a tile of a pass that `keeps_chunks`, by way of a buffer for the tile.
  void copy_chunks(const Worker& worker, const Box& tile, std::byte* buffer) const;

  /// `buffers` holds those of the tile and of the task. It may be for a `part` of the tile.
  Launch launch_for(const Box& task, const Box& tile, const Box& part, const Buffers& buffers,
                    std::byte* workspace) const;
};

}  // namespace headrace::exec
