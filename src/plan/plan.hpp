// A plan is a list of passes over stores. It is plain data, made without opening anything.
//
// A pass runs one kernel over a domain, which three nested grids cut up:
//   a piece is what a worker reads or writes at once;
//   a tile is what is staged at once, and on a GPU one launch: whole pieces, along one axis;
//   a task is a run of tiles that update the same reduction state.
// Tasks are numbered, and each is computed from its number alone, so any range of them can be run.
//
// For std(t, axis=0) over (1024, 1024, 1024) in chunks of (1, 256, 1024), a piece may be one chunk,
// a tile (16, 256, 1024) and a task (64, 256, 1024). Sixteen tasks in a row then merge their states
// into one accumulator of (1, 256, 1024), which is finished and written before the next one opens.
#pragma once

#include <functional>
#include <variant>

#include "core/geometry/view.hpp"
#include "graph/node.hpp"
#include "plan/choices.hpp"
#include "plan/device.hpp"
#include "plan/lower/fused.hpp"
#include "plan/sweep/window.hpp"

namespace headrace::plan {

/// Some elements of a store.
struct Load {
  std::size_t store = 0;
  View view;
};

/// An array that passes read or write.
struct Store {
  Place place = Place::scratch;
  Layout layout{};
  graph::NodePtr origin{};  ///< What an input or intermediate holds.
  std::size_t output = 0;   ///< Which of the request's outputs it is, or lies in.
  std::size_t first_pass = 0;
  std::size_t last_pass = 0;
  std::vector<Load> bases{};      ///< What the host reads in order to read or write this one.
  std::optional<Shape> within{};  ///< Where it lies in that output, if it has no memory of its own.
  /// Whether it holds an input on the device, and its pass fills nothing but such stores. A
  /// checkpoint leaves it out, and that pass is run again.
  bool is_copy = false;

  /// Null unless it is an input, other than a literal.
  const Source* source() const;
  bool is_intermediate() const {
    return place == Place::host || place == Place::device || place == Place::scratch;
  }
  std::int64_t bytes() const { return byte_count(layout.shape, layout.dtype); }
};

/// A temporary is a buffer of the kernel's own.
enum class Role : std::uint8_t { read, write, state, index, temporary };

/// What an operand's buffer in the device's memory covers.
enum class Residence : std::uint8_t {
  tile,      ///< One tile, streamed.
  task,      ///< One task: reduction state.
  pass,      ///< The whole domain, loaded once because it is broadcast.
  in_place,  ///< No buffer: the kernel addresses the store, or computes an index, by `linear`.
};

/// One argument of a kernel. Buffers are in C order, without the axes along which it is broadcast.
struct Operand {
  Role role = Role::read;
  Residence residence = Residence::tile;
  std::int64_t item_bytes = 0;
  AxisSet varying{};
  std::vector<std::size_t>
      stores{};                ///< One to read or write; any number for a reduction's result.
  std::optional<View> view{};  ///< For reads.
  Linear linear{};
  /// If not empty, a tile's buffer has its axes in this order, from the innermost, not in C order.
  std::vector<std::size_t> inside_out{};
  ops::Reducer reducer{};
  double ddof = 0;
  std::int64_t groups =
      0;  ///< If not 0, a state's buffer has this many planes, one for each label.
  std::vector<AxisRange> ranges{};  ///< For each axis of a window, what the domain touches of it.
  std::optional<std::size_t>
      along{};              ///< The axis of a window that is gathered from, searched or summed.
  std::int64_t across = 0;  ///< That axis's pitch, or for a search its length.
  /// For a window, the footprint that takes the place of `ranges`.
  std::shared_ptr<const graph::Footprint> irregular{};
  bool is_by_own_index = false;  ///< See `Footprint`. The window's pitches then follow.
  Shape pitches{};
  std::optional<Decoding> decoding{};
  std::optional<Encoding> encoding{};
  Route route = Route::cached;  ///< Set after planning, since it depends on the moment.

  std::int64_t planes() const { return std::max<std::int64_t>(groups, 1); }
  bool is_window() const { return !ranges.empty(); }
  bool streams(Role way) const { return role == way && residence == Residence::tile; }
};

struct Task {
  std::int64_t number = 0;
  Box box;
};

/// How the ranks of a job share a pass: each takes one stretch of one axis. See division.hpp.
struct Division {
  std::size_t axis = 0;
  Shape starts{};        ///< Of each stretch, and then the end. Empty if it is not divided.
  std::string reason{};  ///< Why not.

  /// How many take part.
  int ranks() const { return starts.empty() ? 1 : static_cast<int>(starts.size()) - 1; }
};

/// One for the stages that run in their turn, two for those that load ahead, and one for the pass
/// if it lags.
constexpr std::size_t channel_count = 4;

struct Pass {
  Shape domain;
  Shape extent;  ///< The most of it that runs at once, and the space of the grids.
  Computation computation;
  DevicePtr device;  ///< That of its stages too.
  std::vector<Operand> operands;

  Grid pieces;
  Grid tiles;
  Grid tasks;
  std::vector<std::size_t> order;  ///< The axes, from the slowest in the numbering of tasks.
  /// The numbering goes round this many even stretches of that order, so that tasks which run at
  /// once write to different files. It takes `front_tasks` at a time, which keeps accumulators
  /// whole.
  std::int64_t fronts = 1;
  std::int64_t front_tasks = 1;

  int workers = 1;
  int slots = 1;     ///< Tiles in flight, each on its own stream.
  int partials = 1;  ///< Tasks whose state may be under way or waiting for its turn to merge.
  std::int64_t spare_bytes = 0;      ///< Each worker's, for sources and sinks.
  std::int64_t workspace_bytes = 0;  ///< Each slot's, for the kernel.

  /// The passes that fill its windows, each after those that it reads from. They have none.
  std::vector<Pass> stages;
  Sweep sweep;            ///< If it has stages.
  Shape origin;           ///< Where a stage's domain lies in its window.
  double rounds = 1;      ///< How many times its extent it computes in all.
  double redecoding = 1;  ///< How often the blocks make it decode a chunk.
  /// The parts of a sweep that have the same one take turns with its buffers and streams. Those of
  /// different ones may run at once.
  std::size_t channel = 0;

  Division division;
  /// Whether it is a copy on the host that hands on the input's whole chunks as they are stored.
  /// Its first operand is then read, and its second written.
  bool keeps_chunks = false;

  /// Of the domain, for one of the ranks that take part.
  Box share(int rank) const;
  /// What can be run as any consecutive ranges: the blocks in a share if it has stages, or else the
  /// tasks.
  std::int64_t steps(const Box& share) const;
  std::int64_t steps() const { return steps(Box::whole(domain)); }
  /// Null if it is fused.
  const graph::Kernel* kernel() const;
  /// Whether any of its stages has a kernel of which this is true.
  bool has_kernel(const std::function<bool(const graph::Kernel&)>& holds) const;
  /// That of the stage whose kernel sums over one, of which there is at most one, or 0.
  std::int64_t depth() const;
  /// Whether a stage hands state on from block to block.
  bool carries() const;
  /// Whether its tiles are copied to and from its device's own memory.
  bool copies() const { return device->has_own_memory; }
  /// What a stage writes its window with.
  const Operand& filling() const;
  /// One of its grids, over the whole domain, for boxes of up to its extent.
  Grid spread(const Grid& grid) const;
  Task task(std::int64_t number) const { return task(number, tasks, Box::whole(domain)); }
  /// Of those cells of the spread `grid` that meet a box.
  Task task(std::int64_t number, const Grid& grid, const Box& within) const;
  /// The stages, and then itself.
  std::vector<const Pass*> parts() const;
  /// Whether its device decodes or encodes any operand.
  bool codes_on_device() const;
  /// Whether it moves any tiles or states. If not, it is nothing but launches.
  bool needs_workers() const;

  /// Whether several tasks contribute to an element of this state.
  bool merges(const Operand& state) const;
  /// Whether several ranks contribute to an accumulator of this state.
  bool exchanges(const Operand& state) const;
  /// How many consecutive tasks merge into one accumulator of this state, if there are no blocks.
  std::int64_t accumulator_tasks(const Operand& state) const;
  /// The accumulator that a task with this box merges into, with length 1 on the reduced axes.
  Box accumulator(const Operand& state, const Box& task) const;
};

struct Plan {
  DevicePtr device{};  ///< The one that it was made for. Some passes may run on the host.
  std::vector<Store> stores{};
  std::vector<Pass> passes{};
  Budget buffers{};        ///< The most that any pass needs.
  Budget intermediates{};  ///< The most that stores hold at once. With `buffers`, within budget.
  std::vector<std::string> warnings{};
  Choices choices{};  ///< What it was built from.
  int compilers = 1;  ///< How many kernels may be prepared at once.
  int gpus = 1;       ///< See `Machine`. Each has the buffers.

  /// On the host, and on each GPU.
  Budget peak() const { return Budget{buffers.host * gpus, buffers.device} + intermediates; }
};

}  // namespace headrace::plan
