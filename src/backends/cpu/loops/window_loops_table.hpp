// The inner loops of work that crosses tiles. Like the elementwise ones, they are compiled for each
// instruction set: see window_loops.hpp.
#pragma once

#include "backends/cpu/target.hpp"

namespace headrace::cpu {

/// Loops over rows go this far at a time, and so may read and write up to this much past the end.
constexpr std::int64_t stretch_bytes = 256;

/// weight * (x[at] + sign * x[mirror])
struct WeighedTap {
  std::int64_t at = 0;
  std::int64_t mirror = 0;
  double weight = 1;
  int sign = 0;
};

/// Where a wire's values are: among the registers, or so many bytes into the input.
struct Wire {
  std::int32_t in_register = 0;
  std::int64_t offset = 0;
};

/// Puts the lesser and the greater of two wires in the registers at these offsets, unless negative.
struct Comparison {
  Wire a;
  Wire b;
  std::int64_t low = -1;
  std::int64_t high = -1;
};

/// Neighbouring lines of a scan. Strides count elements, of the input, the result and the state.
struct Lines {
  struct Strides {
    std::int64_t along = 0;
    std::int64_t across = 0;
  };

  const void* from = nullptr;
  void* to = nullptr;
  void* state = nullptr;
  Strides in;
  Strides out;
  Strides carried;
  std::int64_t length = 0;
  std::int64_t count = 0;
  bool starts = false;  ///< Whether the state is yet to be made.
};

/// A resampling filter with `up` phases of `depth` taps, and the phase of its first result.
struct Polyphase {
  std::int64_t up = 1;
  std::int64_t down = 1;
  std::int64_t depth = 1;
  std::int64_t phase = 0;
};

constexpr std::int64_t most_delays = 256;

using GatherLoop = void (*)(void* out, const void* table, const void* indices, std::int64_t rows,
                            std::int64_t columns, Walk walk, std::int64_t pitch);
using SearchLoop = void (*)(void* out, const void* table, std::int64_t length, const void* keys,
                            std::int64_t count, bool right);
/// The result of each stretch ends up on the wire `result`.
using RankLoop = void (*)(void* out, const void* in, std::int64_t bytes, const Comparison* steps,
                          std::int64_t count, Wire result, void* registers);
using ScanLoop = void (*)(const Lines& lines);

struct WindowLoops {
  /// These take the size of an element.
  GatherLoop (*gather)(std::int64_t bytes);
  SearchLoop (*search)(std::int64_t bytes);
  RankLoop (*rank)(std::int64_t bytes);
  /// The number of each element's state, or -1 where its label is not below `planes`.
  void (*place)(std::int64_t* out, const std::int64_t* labels, std::int64_t rows,
                std::int64_t columns, Walk walk, std::int64_t plane, std::int64_t planes);
  void (*weigh)(double* out, const double* in, std::int64_t count, const WeighedTap* taps,
                std::int64_t taps_count, double divisor);
  double (*dot)(const double* a, const double* b, std::int64_t count);
  /// It writes whole fours of results.
  void (*resample)(double* out, std::int64_t count, const double* in, const double* phases,
                   Polyphase walk);
  ScanLoop (*accumulate)(DType dtype, bool multiplies);
  /// Each section is as in fn::Scan.
  void (*filter)(const Lines& lines, const double* sections, std::int64_t count,
                 std::int64_t order);
};

}  // namespace headrace::cpu
