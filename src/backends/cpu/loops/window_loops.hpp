// The loops of window_loops_table.hpp, for loops.cpp alone.
#pragma once

#include "backends/cpu/loops/map_loops.hpp"
#include "backends/cpu/loops/window_loops_table.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::HR_TARGET {

template <class T>
struct Packed {
  // NOLINTNEXTLINE(modernize-use-using): an alias would drop the attributes.
  typedef T Type __attribute__((vector_size(HR_VECTOR_BYTES), aligned(1), may_alias));
};
constexpr int stretch_vectors = cpu::stretch_bytes / HR_VECTOR_BYTES;

template <class T>
void gather_loop(void* out, const void* table, const void* indices, std::int64_t rows,
                 std::int64_t columns, cpu::Walk walk, std::int64_t pitch) {
  auto* __restrict to = static_cast<T*>(out);
  const auto* index = static_cast<const i64*>(indices);
  const auto* from = static_cast<const T*>(table) + walk.first;
  if (walk.across == 0 && walk.down == 0 && pitch == 1) {
    HR_UNROLLED
    for (i64 i = 0; i < rows * columns; ++i) to[i] = from[index[i]];
    return;
  }
  // Short rows would let few misses of the cache overlap.
  for (i64 row = 0; columns < 16 && row < rows; ++row)
    __builtin_prefetch(&from[row * walk.down + index[row * columns] * pitch], 0, 2);
  for (i64 row = 0; row < rows; ++row) {
    for (i64 i = 0; i < columns; ++i)
      *to++ = from[row * walk.down + i * walk.across + *index++ * pitch];
  }
}

inline void place_loop(std::int64_t* __restrict out, const std::int64_t* labels, std::int64_t rows,
                       std::int64_t columns, cpu::Walk walk, std::int64_t plane,
                       std::int64_t planes) {
  for (i64 row = 0; row < rows; ++row, out += columns, labels += columns) {
    i64 state = walk.first + row * walk.down;
    for (i64 i = 0; i < columns; ++i, state += walk.across)
      out[i] = u64(labels[i]) < u64(planes) ? i64(u64(labels[i]) * plane + state) : -1;
  }
}

/// Searches the `length` elements from `first`. All keys take each step together, so that their
/// loads overlap.
template <class T>
void search_among(i64* __restrict below, const T* sorted, i64 first, i64 length, const T* key,
                  i64 count, bool right) {
  for (i64 i = 0; i < count; ++i) below[i] = first;
  for (i64 left = length; left > 0;) {
    const i64 step = (left + 1) / 2;
    for (i64 i = 0; i < count; ++i) {
      const T probe = sorted[below[i] + step - 1];
      below[i] += ((probe < key[i]) | (right & (probe == key[i]))) * step;
    }
    left /= 2;
  }
}

/// Neighbouring keys are often close, and then need little of the table.
template <class T>
void search_loop(void* out, const void* table, std::int64_t length, const void* keys,
                 std::int64_t count, bool right) {
  const auto* sorted = static_cast<const T*>(table);
  constexpr i64 batch = 256;
  for (i64 done = 0; done < count; done += batch) {
    const auto* key = static_cast<const T*>(keys) + done;
    const i64 used = count - done < batch ? count - done : batch;
    T low = key[0];
    T high = key[0];
    for (i64 i = 0; i < used; ++i) {
      low = key[i] < low ? key[i] : low;
      high = key[i] > high ? key[i] : high;
    }
    const T ends[] = {low, high};
    i64 bounds[2];
    search_among(bounds, sorted, 0, length, ends, 2, right);
    search_among(static_cast<i64*>(out) + done, sorted, bounds[0], bounds[1] - bounds[0], key, used,
                 right);
  }
}

template <class T>
void rank_loop(void* out, const void* in, std::int64_t bytes, const cpu::Comparison* steps,
               std::int64_t count, cpu::Wire result, void* registers) {
  using Vector = typename Packed<T>::Type;
  auto* kept = static_cast<char*>(registers);
  for (i64 done = 0; done < bytes; done += cpu::stretch_bytes) {
    const char* bases[] = {static_cast<const char*>(in) + done, kept};
    for (const auto* step = steps; step != steps + count; ++step) {
      const auto* a = reinterpret_cast<const Vector*>(bases[step->a.in_register] + step->a.offset);
      const auto* b = reinterpret_cast<const Vector*>(bases[step->b.in_register] + step->b.offset);
      const i64 low = step->low;
      const i64 high = step->high;
      HR_UNROLLED
      for (int i = 0; i < stretch_vectors; ++i) {
        const Vector x = a[i];
        const Vector y = b[i];
        if (low >= 0) reinterpret_cast<Vector*>(kept + low)[i] = x < y ? x : y;
        if (high >= 0) reinterpret_cast<Vector*>(kept + high)[i] = x < y ? y : x;
      }
    }
    memcpy(static_cast<char*>(out) + done, bases[result.in_register] + result.offset,
           cpu::stretch_bytes);
  }
}

inline void weigh_loop(double* out, const double* in, std::int64_t count,
                       const cpu::WeighedTap* taps, std::int64_t taps_count, double divisor) {
  using Vector = Packed<f64>::Type;
  for (i64 done = 0; done < count; done += cpu::stretch_bytes / sizeof(f64)) {
    Vector sums[stretch_vectors] = {};
    for (const auto* tap = taps; tap != taps + taps_count; ++tap) {
      const auto* a = reinterpret_cast<const Vector*>(in + done + tap->at);
      const auto* b = reinterpret_cast<const Vector*>(in + done + tap->mirror);
      const f64 weight = tap->weight;
      const auto add = [&](auto term) {
        HR_UNROLLED
        for (int i = 0; i < stretch_vectors; ++i) sums[i] += term(i) * weight;
      };
      if (tap->sign > 0) {
        add([&](int i) { return a[i] + b[i]; });
      } else if (tap->sign < 0) {
        add([&](int i) { return a[i] - b[i]; });
      } else {
        add([&](int i) { return a[i]; });
      }
    }
    HR_UNROLLED
    for (int i = 0; i < stretch_vectors; ++i) reinterpret_cast<Vector*>(out + done)[i] = sums[i];
  }
  if (divisor == 1) return;
  for (i64 i = 0; i < count; ++i) out[i] /= divisor;
}

/// With the same order of additions on every instruction set.
inline double dot_loop(const double* a, const double* b, std::int64_t count) {
  using Four [[gnu::vector_size(32)]] = f64;
  const auto add_four = [&](Four& sum, i64 at) {
    Four left;
    Four right;
    memcpy(&left, a + 4 * at, sizeof left);
    memcpy(&right, b + 4 * at, sizeof right);
    sum += left * right;
  };
  Four sums[4] = {};
  i64 i = 0;
  for (; i + 4 <= count / 4; i += 4) {
    HR_UNROLLED
    for (int k = 0; k < 4; ++k) add_four(sums[k], i + k);
  }
  Four total = (sums[0] + sums[2]) + (sums[1] + sums[3]);
  for (; i < count / 4; ++i) add_four(total, i);
  f64 rest = 0;
  for (i *= 4; i < count; ++i) rest += a[i] * b[i];
  return rest + ((total[0] + total[2]) + (total[1] + total[3]));
}

/// Four results at a time, whose chains of additions overlap.
inline void resample_loop(double* out, std::int64_t count, const double* in, const double* phases,
                          cpu::Polyphase walk) {
  using Four [[gnu::vector_size(32), gnu::aligned(1), gnu::may_alias]] = f64;
  constexpr int together = 4;
  const i64 whole_step = walk.down / walk.up;
  const i64 phase_step = walk.down % walk.up;
  for (i64 done = 0; done < count; done += together) {
    const f64* x[together];
    const f64* weights[together];
    HR_UNROLLED
    for (int k = 0; k < together; ++k) {
      x[k] = in;
      weights[k] = phases + walk.phase * walk.depth;
      if (done + k + 1 >= count) continue;
      const bool wraps = (walk.phase += phase_step) >= walk.up;
      walk.phase -= wraps ? walk.up : 0;
      in += whole_step + i64(wraps);
    }
    Four sums[together] = {};
    i64 i = 0;
    for (; i + 4 <= walk.depth; i += 4) {
      HR_UNROLLED
      for (int k = 0; k < together; ++k)
        sums[k] += *reinterpret_cast<const Four*>(x[k] + i) *
                   *reinterpret_cast<const Four*>(weights[k] + i);
    }
    f64 totals[together];
    HR_UNROLLED
    for (int k = 0; k < together; ++k)
      totals[k] = (sums[k][0] + sums[k][2]) + (sums[k][1] + sums[k][3]);
    for (; i < walk.depth; ++i) {
      HR_UNROLLED
      for (int k = 0; k < together; ++k) totals[k] += x[k][i] * weights[k][i];
    }
    memcpy(out + done, totals, sizeof totals);
  }
}

template <class T, bool Multiplies>
void accumulate_loop(const cpu::Lines& lines) {
  const auto* from = static_cast<const T*>(lines.from);
  auto* to = static_cast<T*>(lines.to);
  auto* state = static_cast<T*>(lines.state);
  const auto next = [](T a, T b) {
    return Multiplies ? wrapping_multiply(a, b) : wrapping_add(a, b);
  };
  const auto in = lines.in;
  const auto out = lines.out;
  const auto carried = lines.carried;
  const i64 count = lines.count;
  const i64 length = lines.length;
  const i64 first = lines.starts ? 1 : 0;
  for (i64 line = 0; line < count * first; ++line)
    state[line * carried.across] = to[line * out.across] = from[line * in.across];
  if (count >= 4 && in.across == 1 && out.across == 1 && carried.across == 1) {
    for (i64 i = first; i < length; ++i) {
      for (i64 line = 0; line < count; ++line)
        to[i * out.along + line] = state[line] = next(state[line], from[i * in.along + line]);
    }
    return;
  }
  for (i64 line = 0; line < count; ++line) {
    T total = state[line * carried.across];
    for (i64 i = first; i < length; ++i)
      to[i * out.along + line * out.across] = total =
          next(total, from[i * in.along + line * in.across]);
    state[line * carried.across] = total;
  }
}

/// Runs each sample through all sections, in the transposed direct form II, so that their chains of
/// arithmetic overlap. Unless `Count` is 0, the sizes are known, and the delays stay in registers.
template <i64 Count, i64 Order, class Vector>
void run_sections(Vector* samples, i64 length, const f64* sections, Vector* delays, i64 any_count,
                  i64 any_order) {
  const i64 count = Count > 0 ? Count : any_count;
  const i64 order = Order > 0 ? Order : any_order;
  Vector held[Count > 0 ? Count * Order : 1];
  for (i64 k = 0; k < Count * Order; ++k) held[k] = delays[k];
  for (i64 i = 0; i < length; ++i) {
    Vector x = samples[i];
    for (i64 s = 0; s < count; ++s) {
      const f64* c = sections + (3 * order + 1) * s;
      Vector* z = (Count > 0 ? held : delays) + order * s;
      const Vector y = c[0] * x + z[0];
      for (i64 k = 1; k < order; ++k) z[k - 1] = c[k] * x - c[order + k] * y + z[k];
      z[order - 1] = c[order] * x - c[2 * order] * y;
      x = y;
    }
    samples[i] = x;
  }
  for (i64 k = 0; k < Count * Order; ++k) delays[k] = held[k];
}

// Not `Packed`, whose lack of alignment a template's argument forgets.
using Samples [[gnu::vector_size(HR_VECTOR_BYTES)]] = f64;
constexpr i64 sample_lanes = HR_VECTOR_BYTES / sizeof(f64);

/// Lanes beyond those that are `used` repeat the last.
inline void gather_samples(Samples* to, i64 length, const f64* from, cpu::Lines::Strides strides,
                           i64 used) {
  if (used == sample_lanes && strides.across == 1) {
    for (i64 i = 0; i < length; ++i) memcpy(&to[i], from + i * strides.along, sizeof *to);
    return;
  }
  for (i64 i = 0; i < length; ++i) {
    Samples row;
    HR_UNROLLED
    for (i64 lane = 0; lane < sample_lanes; ++lane)
      row[lane] = from[i * strides.along + (lane < used ? lane : used - 1) * strides.across];
    to[i] = row;
  }
}

inline void scatter_samples(const Samples* from, i64 length, f64* to, cpu::Lines::Strides strides,
                            i64 used) {
  if (used == sample_lanes && strides.across == 1) {
    for (i64 i = 0; i < length; ++i) memcpy(to + i * strides.along, &from[i], sizeof *from);
    return;
  }
  for (i64 lane = 0; lane < used; ++lane) {
    HR_UNROLLED
    for (i64 i = 0; i < length; ++i) to[i * strides.along + lane * strides.across] = from[i][lane];
  }
}

/// Each lane has a line.
inline void filter_lanes(const cpu::Lines& lines, const double* sections, std::int64_t count,
                         std::int64_t order) {
  using Run = decltype(&run_sections<0, 0, Samples>);
  constexpr Run by_count[] = {run_sections<1, 2>, run_sections<2, 2>, run_sections<3, 2>,
                              run_sections<4, 2>, run_sections<0, 2>};
  constexpr Run by_order[] = {run_sections<1, 3>, run_sections<1, 4>, run_sections<1, 5>,
                              run_sections<1, 6>, run_sections<1, 7>, run_sections<1, 8>};
  const Run run = order == 2                               ? by_count[count < 5 ? count - 1 : 4]
                  : count == 1 && order >= 3 && order <= 8 ? by_order[order - 3]
                                                           : run_sections<0, 0, Samples>;
  for (i64 first = 0; first < lines.count; first += sample_lanes) {
    const i64 used = lines.count - first < sample_lanes ? lines.count - first : sample_lanes;
    const auto* from = static_cast<const f64*>(lines.from) + first * lines.in.across;
    auto* to = static_cast<f64*>(lines.to) + first * lines.out.across;
    auto* state = static_cast<f64*>(lines.state) + first * lines.carried.across;
    Samples delays[cpu::most_delays];
    if (!lines.starts) gather_samples(delays, order * count, state, lines.carried, used);
    for (i64 i = 0; lines.starts && i < order * count; ++i) {
      const f64 steady = sections[i / order * (3 * order + 1) + 2 * order + 1 + i % order];
      gather_samples(&delays[i], 1, from, lines.in, used);
      delays[i] = steady == 0 ? Samples{} : steady * delays[i];
    }
    // Lanes are gathered and scattered a batch at a time, apart from the chain of arithmetic.
    constexpr i64 batch = 64;
    Samples samples[batch];
    for (i64 done = 0; done < lines.length; done += batch) {
      const i64 length = lines.length - done < batch ? lines.length - done : batch;
      gather_samples(samples, length, from + done * lines.in.along, lines.in, used);
      run(samples, length, sections, delays, count, order);
      scatter_samples(samples, length, to + done * lines.out.along, lines.out, used);
    }
    scatter_samples(delays, order * count, state, lines.carried, used);
  }
}

/// Lines that lie side by side go a few rows at a time, so that they use all of what is cached.
inline void filter_loop(const cpu::Lines& lines, const double* sections, std::int64_t count,
                        std::int64_t order) {
  const i64 rows = lines.in.across == 1 && lines.count > sample_lanes ? 8 : lines.length;
  for (i64 done = 0; done < lines.length; done += rows) {
    auto part = lines;
    part.from = static_cast<const f64*>(lines.from) + done * lines.in.along;
    part.to = static_cast<f64*>(lines.to) + done * lines.out.along;
    part.length = lines.length - done < rows ? lines.length - done : rows;
    part.starts = lines.starts && done == 0;
    filter_lanes(part, sections, count, order);
  }
}

template <class Pick>
auto with_key(std::int64_t bytes, Pick pick) {
  return bytes == 1   ? pick(u8{})
         : bytes == 2 ? pick(u16{})
         : bytes == 4 ? pick(u32{})
                      : pick(u64{});
}

constexpr cpu::WindowLoops window_loops{
    .gather =
        [](std::int64_t bytes) {
          return bytes == 16 ? gather_loop<c128>
                             : with_key(bytes, []<class T>(T) -> cpu::GatherLoop {
                                 return gather_loop<T>;
                               });
        },
    .search =
        [](std::int64_t bytes) {
          return with_key(bytes, []<class T>(T) -> cpu::SearchLoop { return search_loop<T>; });
        },
    .rank =
        [](std::int64_t bytes) {
          return with_key(bytes, []<class T>(T) -> cpu::RankLoop { return rank_loop<T>; });
        },
    .place = place_loop,
    .weigh = weigh_loop,
    .dot = dot_loop,
    .resample = resample_loop,
    .accumulate =
        [](DType dtype, bool multiplies) {
          const auto pick = [&]<class T>(T) -> cpu::ScanLoop {
            return multiplies ? accumulate_loop<T, true> : accumulate_loop<T, false>;
          };
          return dtype == DType::uint64    ? pick(u64{})
                 : dtype == DType::float64 ? pick(f64{})
                                           : pick(c128{});
        },
    .filter = filter_loop,
};

}  // namespace headrace::ops::HR_TARGET
// NOLINTEND(modernize-avoid-c-arrays)
