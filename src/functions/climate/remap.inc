// Weighted sums over the last two axes. Each index of the result has a list of the input's indices
// along its axis, with their weights, and an element takes every pair from its two lists.
//
// The second input is where each list starts, for the rows and then the columns and then one more,
// and after that the lists. The third has the weight of each entry at the same place.

struct Settings {
  i64 rows;       ///< Of the result.
  i64 skips_nan;  ///< If so, the weights of the others are scaled up to the same sum.
};

struct Arguments {
  i64 addresses[5];
  Tile tile;
  Settings given;
};

template <class T>
HR_INLINE void remap(const Arguments& args, HR_LOCAL u64*) {
  HR_GLOBAL const i64* lists = element_at<i64>(args.addresses[1], 0);
  HR_GLOBAL const f64* weights = element_at<f64>(args.addresses[2], 0);
  const bool skips = args.given.skips_nan != 0;
  for (i64 job = team_number(args.tile); job < args.tile.jobs; job += team_count(args.tile)) {
    const Stretch at = stretch_at(args.tile, job);
    const i64 y = at.index[LAST - 1];
    const i64 step = args.tile.strides[0][LAST - 1];
    const i64 map = row_offset(args.tile, 0, at) - y * step;
    HR_GLOBAL T* results = element_at<T>(args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, at));
    for (i64 x = at.index[LAST]; x < at.end; x += team_lanes(args.tile)) {
      const i64 first = lists[args.given.rows + x];
      const i64 end = lists[args.given.rows + x + 1];
      f64 sum = 0;
      f64 all = 0;
      f64 kept = 0;
      i64 count = 0;
      for (i64 row = lists[y]; row < lists[y + 1]; ++row) {
        HR_GLOBAL const T* values = element_at<T>(args.addresses[0], map + lists[row] * step);
        for (i64 column = first; column < end; ++column) {
          const f64 weight = weights[row] * weights[column];
          const f64 value = f64(values[lists[column]]);
          all += weight;
          if (skips && value != value) continue;
          kept += weight;
          sum += weight * value;
          ++count;
        }
      }
      results[x] = T(count == 0 ? f64(not_a_number()) : kept == all ? sum : sum * (all / kept));
    }
  }
}
