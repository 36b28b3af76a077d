// The inner loops of the CPU back end. loops.cpp is compiled once for each instruction set.
#pragma once

#include <cstdint>
#include <headrace/types.hpp>

namespace headrace::cpu {

/// Computes `count` adjacent elements. The output overlaps no input.
using MapLoop = void (*)(void* out, const void* a, const void* b, const void* c,
                         std::int64_t count);

enum class Arithmetic : std::uint8_t { add, subtract, multiply };

/// Computes adjacent integers as a MapLoop does, and tells whether any has wrapped around.
using WatchedLoop = bool (*)(void* out, const void* a, const void* b, std::int64_t count);

/// Element (row, column) of a block has the number `first + row * down + column * across`.
struct Walk {
  std::int64_t first = 0;
  std::int64_t down = 0;
  std::int64_t across = 0;
};

/// Updates `states` with a block of adjacent elements.
using FoldLoop = void (*)(void* states, const void* values, std::int64_t rows, std::int64_t columns,
                          Walk state, Walk position);

using IndexLoop = void (*)(void* out, std::int64_t rows, std::int64_t columns, Walk index);

/// The rest of the kernels' inner loops, which window_loops_table.hpp declares.
struct WindowLoops;

struct Target {
  const char* name;
  const char* flags;  ///< That it was compiled with.
  /// These take the number of a row of functions.def or reductions.def.
  MapLoop (*function)(std::size_t row, DType computed);
  FoldLoop (*fold)(std::size_t row, DType element);
  MapLoop (*cast)(DType from, DType to);
  WatchedLoop (*watched)(Arithmetic arithmetic, DType integer);
  IndexLoop index;
  const WindowLoops* windows;
  /// From so many elements times operations on, 16 cores save about what the compiler takes.
  double least_compiled_work = 0x1p37;
};

/// Those that this processor can run, the widest first.
std::vector<const Target*> supported_targets();

}  // namespace headrace::cpu
