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
// into one tally of (1, 256, 1024), which is finished and written before the next one opens.
#pragma once

#include <functional>
#include <variant>

#include "core/view.hpp"
#include "expr/node.hpp"
#include "plan/custom.hpp"
#include "plan/factor.hpp"
#include "plan/fourier.hpp"
#include "plan/fused.hpp"
#include "plan/product.hpp"
#include "plan/scan.hpp"
#include "plan/sort.hpp"
#include "plan/stencil.hpp"
#include "plan/triangular.hpp"
#include "plan/window.hpp"

namespace headrace::plan {

using Kernel = std::variant<FusedKernel, StencilKernel, ScanKernel, SortKernel, ProductKernel,
                            FactorKernel, TriangularKernel, FourierKernel, CustomKernel>;

enum class Place : std::uint8_t {
  input,
  output,
  host,
  device,
  scratch,
  window,   ///< Only a part exists at a time: see window.hpp.
  derived,  ///< Nowhere: reading it reads its bases.
  alarm,    ///< Writing true to it fails the run.
};

/// Some elements of a store.
struct Load {
  std::size_t store = 0;
  View view;
};

/// An array that passes read or write.
struct Store {
  Place place = Place::scratch;
  Layout layout{};
  expr::NodePtr origin{};  ///< What an input or intermediate holds.
  std::size_t output = 0;  ///< Which of the request's outputs it is, or lies in.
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

/// How the device decodes an operand. Each piece of a tile comes as a parcel.
struct Decoding {
  Coding coding;
  std::int64_t parcel_chunks = 1;    ///< The most in a parcel. The host decodes a piece with more.
  std::int64_t parcels = 1;          ///< The most in a tile.
  std::int64_t workspace_bytes = 0;  ///< Each slot's.

  std::int64_t chunks() const { return parcels * parcel_chunks; }
  std::int64_t parcel_bytes() const { return Parcel::room_bytes(coding, parcel_chunks); }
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
  std::vector<Track> tracks{};  ///< For each axis of a window, what the domain touches of it.
  std::optional<std::size_t>
      along{};              ///< The axis of a window that is gathered from, searched or summed.
  std::int64_t across = 0;  ///< That axis's pitch, or for a search its length.
  std::optional<Decoding> decoding{};
  Route route = Route::cached;  ///< Set after planning, since it depends on the moment.

  std::int64_t planes() const { return std::max<std::int64_t>(groups, 1); }
  bool is_window() const { return !tracks.empty(); }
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

struct Pass {
  Shape domain;
  Shape extent;  ///< The most of it that runs at once, and the space of the grids.
  Kernel kernel;
  std::vector<Operand> operands;

  Grid pieces;
  Grid tiles;
  Grid tasks;
  std::vector<std::size_t> order;  ///< The axes, from the slowest in the numbering of tasks.
  /// The numbering goes round this many even stretches of that order, so that tasks which run at
  /// once write to different files. It takes `front_tasks` at a time, which keeps tallies whole.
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

  Division division;

  /// Of the domain, for one of the ranks that take part.
  Box share(int rank) const;
  /// What can be run as any consecutive ranges: the blocks in a share if it has stages, or else the
  /// tasks.
  std::int64_t steps(const Box& share) const;
  std::int64_t steps() const { return steps(Box::whole(domain)); }
  /// The product among its stages, of which there is at most one, or null.
  const ProductKernel* product() const;
  /// What a stage writes its window with.
  const Operand& filling() const;
  /// One of its grids, over the whole domain, for boxes of up to its extent.
  Grid spread(const Grid& grid) const;
  Task task(std::int64_t number) const { return task(number, tasks, Box::whole(domain)); }
  /// Of those cells of the spread `grid` that meet a box.
  Task task(std::int64_t number, const Grid& grid, const Box& within) const;
  /// The stages, and then itself.
  std::vector<const Pass*> parts() const;
  bool decodes_on_device() const;
  /// Whether its kernel is one of algebra, which a library does.
  bool calls_library() const;
  /// Whether it moves any tiles or states. If not, it is nothing but launches.
  bool needs_workers() const;

  /// Whether several tasks contribute to an element of this state.
  bool merges(const Operand& state) const;
  /// Whether several ranks contribute to a tally of this state.
  bool exchanges(const Operand& state) const;
  /// How many consecutive tasks merge into one tally of this state, if there are no blocks.
  std::int64_t tally_tasks(const Operand& state) const;
  /// The tally that a task with this box merges into, with length 1 on the reduced axes.
  Box tally(const Operand& state, const Box& task) const;
};

struct Budget {
  std::int64_t host = 0;
  std::int64_t device = 0;

  Budget operator+(const Budget& other) const { return {host + other.host, device + other.device}; }
  Budget operator-(const Budget& other) const { return {host - other.host, device - other.device}; }
  friend Budget larger(const Budget& a, const Budget& b) {
    return {std::max(a.host, b.host), std::max(a.device, b.device)};
  }
  bool covers(const Budget& need) const { return need.host <= host && need.device <= device; }
};

/// What the planner may use. Zero leaves an override to the planner.
struct Machine {
  bool staged = false;  ///< Whether the device has memory of its own.
  Budget budget{};
  int threads = 1;
  int streams = 0;
  std::int64_t tile_bytes = 0;
  std::function<std::int64_t(const Kernel&)> workspace_bytes{};
  /// The workspace of the device's decoder, or nothing if it has none for this.
  std::function<std::optional<std::int64_t>(const Decoding&)> decoder_bytes{};
  bool trust_input = false;    ///< Allows decoders that may not notice damage.
  bool always_decode = false;  ///< On the device, even where the host would be faster.
  int gpu = 0;                 ///< Which one it is, if it is staged.
  bool maps_outputs = false;   ///< Whether large files gain by a mapping.
  int ranks = 1;               ///< That run the plan between them, each with all of the above.

  /// Which of a budget's memories kernels work in.
  auto kernel_memory() const { return staged ? &Budget::device : &Budget::host; }
};

struct Plan {
  bool staged = false;
  std::vector<Store> stores;
  std::vector<Pass> passes;
  Budget buffers;        ///< The most that any pass needs.
  Budget intermediates;  ///< The most that stores hold at once. With `buffers`, within budget.
  std::vector<std::string> warnings;
  int compilers = 1;  ///< How many kernels may be prepared at once.

  Budget peak() const { return buffers + intermediates; }
};

}  // namespace headrace::plan
