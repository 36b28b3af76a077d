// What lies beyond the ends of an axis. See numbers.inc for how this is compiled.

/// The index that stands for one outside an axis, or -1 for the constant. `mode` is a Boundary.
HR_INLINE i64 folded_index(i64 index, i64 length, int mode) {
  constexpr int reflect = 0;
  constexpr int constant = 1;
  constexpr int nearest = 2;
  if (u64(index) < u64(length)) return index;
  if (mode == constant) return -1;
  if (mode == nearest || length == 1) return index < 0 ? 0 : length - 1;
  const i64 period = mode == reflect ? 2 * length : 2 * length - 2;
  const i64 turn = (index % period + period) % period;
  return turn < length ? turn : period - turn - (mode == reflect ? 1 : 0);
}
