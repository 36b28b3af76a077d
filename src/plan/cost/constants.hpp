// Every fixed figure of the cost model and of the search. Only the kernels' own costs lie
// elsewhere, with each kernel.
//
// They are round numbers for the machines of docs/performance.md: a server core, and an H100 on
// PCIe. Its table of ceilings has the measured rates of copying, decoding and the bus. They decide
// the tiles, and so the last bits of a sum, which is why no measurement ever changes them. What
// `headrace bench` measures is in `Rates`, and only picks the device.
#pragma once

#include "core/geometry/shape.hpp"

namespace headrace::plan {

/// What a worker can touch and still find it in its core's cache.
constexpr double core_cache_bytes = 1 << 20;

/// The figures that differ from one kind of device to another.
struct Pace {
  double launch_ns;   ///< For each tile, or with memory of its own, for each copy.
  double element_ns;  ///< With memory of its own, for each element of a fused kernel.
  double drain_ns;    ///< What each worker loses when a stage that it feeds ends.
  double bus_ns_per_byte;
  double slide_ns_per_byte;  ///< For moving what a window keeps.
  double library_call_seconds;
  std::int64_t tile_bytes;  ///< With memory of its own, what a launch should have.
  int least_streams;
  /// A task should read this much, and this many times its state.
  std::int64_t task_bytes;
  std::int64_t task_states;
  int compilers;  ///< How many may run at once. Each takes 15 MiB or more, which no budget counts.
  double piece_bytes = core_cache_bytes;  ///< What a worker's buffers may take at no extra cost.
};

constexpr Pace host_pace{.launch_ns = 4000,
                         .element_ns = 0,
                         .drain_ns = 100e3,
                         .bus_ns_per_byte = 0,
                         .slide_ns_per_byte = 0.1,
                         .library_call_seconds = 0.3e-6,
                         .tile_bytes = 0,
                         .least_streams = 1,
                         .task_bytes = 4 * MiB,
                         .task_states = 128,
                         .compilers = 1};
/// Of a card on a bus. Its copies and kernels must drain after a stage, and a library is waited
/// for.
constexpr Pace card_pace{.launch_ns = 15000,
                         .element_ns = 0.01,
                         .drain_ns = 700e3,
                         .bus_ns_per_byte = 0.025,
                         .slide_ns_per_byte = 0.01,
                         .library_call_seconds = 100e-6,
                         .tile_bytes = 16 * MiB,
                         .least_streams = 6,
                         .task_bytes = 128 * MiB,
                         .task_states = 512,
                         .compilers = 8};

// Pieces of a pass.
/// For the state of a task, which goes into its accumulator.
constexpr double merge_ns_per_byte = 0.4;
constexpr double copy_ns_per_byte = 0.15;
constexpr double read_call_ns = 1500;
/// For finding a row of small chunks in an index that no cache holds.
constexpr double chunk_search_ns = 15000;
/// Writes to one file take turns, so each call holds up every worker.
constexpr double write_call_ns = 20000;
constexpr double memory_call_ns = 10;
constexpr double miss_ns_per_byte = 0.1;

// Blocks of a sweep.
/// What each worker loses whenever a stage ends, waiting for the last.
constexpr double stage_end_ns = 100e3;
/// For writing a window and reading it back, once the windows have outgrown the cache.
constexpr double window_ns_per_byte = 0.08;
constexpr double cached_window_bytes = 8 << 20;
/// What a product reads again may have left the file cache, and then all workers wait for it.
constexpr double disk_ns_per_byte = 0.3;
constexpr double fresh_memory_ns_per_byte = 0.2;
/// Windows that take no more than this are not worth cutting.
constexpr std::int64_t trivial_window_bytes = 256 * KiB;

// Whole plans.
constexpr double least_run_seconds = 0.006;
constexpr double file_opening_seconds = 0.2e-3;
/// For each element that a core moves by itself, as in a transposition or along a short axis.
constexpr double single_element_ns = 0.7;
constexpr double cache_miss_ns = 4;
/// For pinning buffers and loading kernels.
constexpr double gpu_preparation_seconds = 0.05;
/// Of a GPU's start and stop, what each further GPU adds. The driver does much of it in turn.
constexpr double further_gpu_share = 0.75;
/// How much faster a kernel reads memory in place than a worker copies it from a file.
constexpr double in_place_gain = 3;
/// The GPU's rate is measured on transcendental functions, where it is furthest ahead. A core is
/// nearer its peak in a kernel that is bound by arithmetic, and the other kernels wait for the
/// GPU's memory.
constexpr double compute_bound_slowdown = 3;
constexpr double memory_bound_slowdown = 5;

/// Chunks go to a file by calls that take turns, and never through a mapping.
constexpr double chunk_write_slowdown = 2.8;
/// Of an output that is compressed.
constexpr double likely_stored_share = 0.5;

// Decoding and encoding on a device.
constexpr double decoder_startup_ns = 20e6;
constexpr std::int64_t blocks_at_once = 1024;
constexpr std::int64_t least_bytes_at_once = 64 * MiB;
/// A launch has a layer of its grid for each.
constexpr std::int64_t most_packets = 1 << 15;

// What the search takes for worth while.
/// Kernels may count a tile's elements in 32 bits, and a run stops only between tiles.
constexpr std::int64_t most_tile_elements = 1 << 27;
/// A piece doubles only if that saves this share of the time.
constexpr double least_gain = 0.02;
/// A pass over no more than this is one tile.
constexpr std::int64_t trivial_bytes = 64 * KiB;
/// The room for pieces below which a pass is refused, for it would crawl.
constexpr std::int64_t least_room_bytes = 256 * KiB;
constexpr std::int64_t most_task_tiles = 512;
/// From these factors on, decoding once and going through scratch is the better way. Chunks that
/// merely disagree, as in a sum of two inputs, are given more leeway than a halo or a reslice.
constexpr double most_redecoding = 1.2;
constexpr double most_disagreement = 1.9;
constexpr double most_recomputing = 4;
/// Writes that are shorter than this cost more than a copy through scratch.
constexpr double crumb_bytes = 4096;
/// The same for reads.
constexpr double input_crumb_bytes = 400;
/// A smaller store is not worth planning again for.
constexpr std::int64_t least_varied_bytes = 16 * MiB;
/// The estimates are rough, so a plan must promise to take no more than this share of the time.
constexpr double variation_margin = 0.95;
/// The same if it needs more scratch.
constexpr double more_scratch_margin = 0.6;
/// The same for twice the rounds of a loop in a GPU's pass, whose smaller blocks move more slowly
/// than the estimates say.
constexpr double gpu_rounds_margin = 0.85;
/// Longer ones cross the bus no faster.
constexpr std::int64_t longest_upload_bytes = 4 * MiB;
/// The pinned buffers get one such part of the cache. Their sources, and other programs, use it
/// too.
constexpr std::int64_t cache_parts = 4;
/// With fewer for each worker, pinning more memory takes longer than it saves.
constexpr std::int64_t least_uploads = 32;

// Limits on the search itself. Planning a sweep takes about half a millisecond for each stage.

/// Storing one result in so many takes a few percent of the time that a core takes over them.
constexpr int most_chained_kernels = 96;
/// In y = y + laplace(y), each step computes y again from the results of all the earlier kernels.
constexpr int most_kernels_read_again = 24;
constexpr int most_kernels_revised_singly = 32;
/// With fewer, a program is not taken for a loop. More in one pass would have too wide a halo.
constexpr int least_rounds = 4;
constexpr int most_rounds_in_pass = 16;
/// Once halos add this much arithmetic, twice the rounds would read more than they save.
constexpr double most_repeated_halo = 1.15;

}  // namespace headrace::plan
