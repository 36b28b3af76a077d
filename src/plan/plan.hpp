// A plan is a list of passes over stores. It is plain data, made without opening anything.
//
// A pass runs one kernel over a domain, which three nested grids cut up:
//   a piece is what a worker reads or writes at once;
//   a tile is what one launch of the kernel works on: whole pieces, along one axis;
//   a task is a run of tiles that update the same reduction state.
// Tasks are numbered, and each is computed from its number alone, so any range of them can be run.
//
// For std(t, axis=0) over (1024, 1024, 1024) in chunks of (1, 256, 1024), a piece may be one chunk,
// a tile (16, 256, 1024) and a task (64, 256, 1024). Sixteen tasks in a row then merge their states
// into one window of (1, 256, 1024), which is finished and written before the next one opens.
#pragma once

#include <functional>
#include <variant>

#include "core/view.hpp"
#include "expr/node.hpp"
#include "plan/fused.hpp"

namespace headrace::plan {

using Kernel = std::variant<FusedKernel>;

enum class Place : std::uint8_t { input, output, host, device, scratch };

/// An array that passes read or write.
struct Store {
  Place place = Place::scratch;
  Layout layout{};
  expr::NodePtr origin{};  ///< What an input or intermediate holds.
  std::size_t output = 0;  ///< Which of the request's outputs it is.
  std::size_t first_pass = 0;
  std::size_t last_pass = 0;

  /// Null unless it is an input, other than a literal.
  const Source* source() const;
  bool is_intermediate() const { return place != Place::input && place != Place::output; }
  std::int64_t bytes() const { return element_count(layout.shape) * width(layout.dtype); }
};

enum class Role : std::uint8_t { read, write, state, index };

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
  ops::Reducer reducer{};
  double ddof = 0;
  std::optional<Decoding> decoding{};
  Route route = Route::cached;  ///< Set after planning, since it depends on the moment.

  bool streams(Role way) const { return role == way && residence == Residence::tile; }
};

struct Task {
  std::int64_t number = 0;
  Box box;
};

struct Pass {
  Shape domain;
  Kernel kernel;
  std::vector<Operand> operands;

  Grid pieces;
  Grid tiles;
  Grid tasks;
  std::vector<std::size_t> order;  ///< The axes, from the slowest in the numbering of tasks.
  /// The numbering goes round this many even stretches of that order, so that tasks which run at
  /// once write to different files. It takes `front_tasks` at a time, which keeps windows whole.
  std::int64_t fronts = 1;
  std::int64_t front_tasks = 1;

  int workers = 1;
  int slots = 1;     ///< Tiles in flight, each on its own stream.
  int partials = 1;  ///< Tasks whose state may be under way or waiting for its turn to merge.
  std::int64_t scratch_bytes = 0;    ///< Each worker's, for sources and sinks.
  std::int64_t workspace_bytes = 0;  ///< Each slot's, for the kernel.

  Task task(std::int64_t number) const;
  bool decodes_on_device() const;

  /// How many consecutive tasks merge into one window of this state. If 1, none needs merging.
  std::int64_t window_tasks(const Operand& state) const;
  /// The window that a task with this box merges into, with length 1 on the reduced axes.
  Box window(const Operand& state, const Box& task) const;
};

struct Budget {
  std::int64_t host = 0;
  std::int64_t device = 0;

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
};

struct Plan {
  bool staged = false;
  std::vector<Store> stores;
  std::vector<Pass> passes;
  Budget buffers;        ///< The most that any pass needs.
  Budget intermediates;  ///< The most that stores hold at once. With `buffers`, within budget.
  std::vector<std::string> warnings;
};

}  // namespace headrace::plan
