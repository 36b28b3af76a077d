// Reduction loops, for loops.cpp alone. Along a row, elements go to several independent lanes that
// the compiler keeps in vectors, and the lanes then merge in a fixed tree.
#pragma once

#include "backends/cpu/loops/map_loops.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array's members would be shared between targets.
namespace headrace::ops::HR_TARGET {

/// Rows shorter than this are not worth lanes.
constexpr i64 short_row = 32;

/// Reduces `element(0)` to `element(count - 1)`.
template <class R, class Element>
HR_INLINE typename R::State across_lanes(i64 count, Element element) {
  using State = Stored<typename R::State>;
  constexpr int lanes = sizeof(State) >= 8 ? 32 : sizeof(State) == 4 ? 64 : 128;
  State lane[lanes];
  const auto on_lane = [&](i64 j, auto change) {
    auto state = load<typename R::State>(lane, j);
    change(state);
    lane[j] = state;
  };
  for (auto& state : lane) state = R::init();
  i64 done = 0;
  for (; done + lanes <= count; done += lanes) {
#pragma GCC unroll 1
    for (int j = 0; j < lanes; ++j)
      on_lane(j, [&](auto& s) { R::update(s, element(done + j), 0); });
  }
  for (int j = 0; j < count - done; ++j)
    on_lane(j, [&](auto& s) { R::update(s, element(done + j), 0); });
  for (int half = lanes / 2; half > 0; half /= 2) {
    for (int j = 0; j < half; ++j)
      on_lane(j, [&](auto& s) { R::merge(s, load<typename R::State>(lane, j + half)); });
  }
  return load<typename R::State>(lane, 0);
}

template <class T, class Base>
constexpr bool skips_nan(const SkipNan<T, Base>* /*reducer*/) {
  return true;
}
constexpr bool skips_nan(const void* /*reducer*/) { return false; }

/// The last argument picks the overload by the reducer's base class.
template <class R, class T>
void fold_row(typename R::State& state, const void* row, i64 count, i64 first, i64 step,
              const void* /*reducer*/) {
  if constexpr (requires { state.best; }) {
    for (i64 i = 0; i < count; ++i) R::update(state, load<T>(row, i), first + i * step);
  } else {
    R::merge(state, across_lanes<R>(count, [&](i64 i) { return load<T>(row, i); }));
  }
}

/// Counts flags with a byte for each lane, as far as they fill those. Returns how far that is.
template <class State>
i64 count_in_bytes(State& state, const void* row, i64 count) {
  constexpr i64 lanes = 64;
  i64 done = 0;
  while (count - done >= 4 * lanes) {
    u8 lane[lanes] = {};
    for (int turn = 0; turn < 255 && done + lanes <= count; ++turn, done += lanes) {
#pragma GCC unroll 1
      for (i64 j = 0; j < lanes; ++j) lane[j] += u8(load<bool>(row, done + j));
    }
    u16 total = 0;
    for (const u8 each : lane) total += each;
    state += total;
  }
  return done;
}

/// Short integers are added in 32 bits, which puts twice as many in a vector.
template <class R, class T>
requires(std::is_same_v<R, Sum<T>>&& is_exact<T> &&
         sizeof(T) <= 2) void fold_row(typename R::State& state, const void* row, i64 count,
                                       i64 /*first*/, i64 /*step*/, const Sum<T>* /*reducer*/) {
  constexpr i64 cannot_overflow = 1 << 15;
  for (i64 done = is_bool<T> ? count_in_bytes(state, row, count) : 0; done < count;
       done += cannot_overflow) {
    const i64 end = count - done < cannot_overflow ? count : done + cannot_overflow;
    i32 part = 0;
    for (i64 i = done; i < end; ++i) part += load<T>(row, i);
    R::merge(state, convert<typename R::State>(part));
  }
}

/// Two passes over a row that is in cache need no division for each element.
template <class R, class T>
void fold_row(typename R::State& state, const void* row, i64 count, i64 /*first*/, i64 /*step*/,
              const Variance<T>* /*reducer*/) {
  using W = WideFloat<T>;
  constexpr bool skip = skips_nan(static_cast<const R*>(nullptr));
  const auto wide = [&](i64 i) { return convert<W>(load<T>(row, i)); };
  const auto counts = [&](i64 i) { return !skip || !is_nan(wide(i)); };
  const f64 used = skip
                       ? across_lanes<Sum<f64>>(count, [&](i64 i) { return counts(i) ? 1.0 : 0.0; })
                       : f64(count);
  // Distances from the first element keep the mean of equal elements exact.
  const W pivot = counts(0) ? wide(0) : W{};
  const W mean =
      pivot +
      divided(across_lanes<Sum<W>>(count, [&](i64 i) { return counts(i) ? wide(i) - pivot : W{}; }),
              used);
  const f64 squares = across_lanes<Sum<f64>>(count, [&](i64 i) {
    const W distance = wide(i) - mean;
    return counts(i) ? R::inner(distance, distance) : 0.0;
  });
  R::merge(state, {used, mean, squares});
}

/// Finds the extreme with vectors, and looks for its position only if it might win.
template <class R, class T, bool Largest>
void fold_row(typename R::State& state, const void* row, i64 count, i64 first, i64 step,
              const Position<T, Largest>* /*reducer*/) {
  const auto best =
      across_lanes<Extreme<T, Largest>>(count, [&](i64 i) { return load<T>(row, i); });
  auto hopeful = state;
  R::merge(hopeful, {best, first});
  if (hopeful.position == state.position) return;
  for (i64 i = 0; i < count; ++i) {
    const auto value = convert<Ordered<T>>(load<T>(row, i));
    if (value == best || is_nan(value)) return R::merge(state, {value, first + i * step});
  }
}

template <class R, class T>
void fold_loop(void* __restrict states, const void* __restrict values, std::int64_t rows,
               std::int64_t columns, cpu::Walk state, cpu::Walk position) {
  using State = typename R::State;
  for (i64 row = 0; row < rows; ++row) {
    auto* __restrict at = static_cast<State*>(states) + state.first + row * state.down;
    const T* __restrict line = static_cast<const T*>(values) + row * columns;
    const i64 first = position.first + row * position.down;
    if (is_bool<State> && state.across == 1) {
      auto* __restrict bytes = reinterpret_cast<Stored<State>*>(at);
      for (i64 i = 0; i < columns; ++i) {
        auto held = load<State>(bytes, i);
        R::update(held, load<T>(line, i), first);
        bytes[i] = held;
      }
    } else if (state.across == 1) {
      for (i64 i = 0; i < columns; ++i) R::update(at[i], load<T>(line, i), first);
    } else if (state.across == 0 && columns >= short_row) {
      fold_row<R, T>(*at, line, columns, first, position.across, static_cast<const R*>(nullptr));
    } else if (std::is_same_v<State, f64> && state.across == 0) {  // As in binning.
      auto held = *at;
#pragma GCC unroll 1
      for (i64 i = 0; i < columns; ++i) R::update(held, load<T>(line, i), 0);
      *at = held;
    } else {
#pragma GCC unroll 1
      for (i64 i = 0; i < columns; ++i)
        R::update(at[i * state.across], load<T>(line, i), first + i * position.across);
    }
  }
}

}  // namespace headrace::ops::HR_TARGET
// NOLINTEND(modernize-avoid-c-arrays)
