// Statistics of a window that moves along an axis.
//
// Nothing is ever taken out of a state again, so an infinity or a huge value leaves no trace once
// the window has passed it. The windows of a job all hold its first index. Each is the merger of a
// state that grows backwards from there, and one that grows forwards (van Herk, Gil and Werman).

/// A job has at most STRIDE * STRIDE windows of a line. It keeps every STRIDE-th backward state.
constexpr int STRIDE = 16;

constexpr int SUM = 0;
constexpr int EXTREME = 1;
constexpr int SPREAD = 2;

struct Settings {
  i64 axis;
  i64 length;  ///< Of a line.
  i64 window;
  i64 ahead;  ///< How many of a window's elements lie after its own index.
  f64 least;  ///< With fewer that are not NaN, the result is NaN.
  f64 sign;   ///< -1 for the largest instead of the least.
  f64 ddof;
  i64 reduces;  ///< Whether a sum becomes a mean, or a variance its root.
};

struct Arguments {
  i64 addresses[5];
  Tile tile;
  Settings given;
};

/// Of neighbouring lines. A spread has the sums of the differences from `base`, and their squares.
struct States {
  f64 count[VECTOR];
  f64 first[VECTOR];
  f64 second[VECTOR];
  f64 base[VECTOR];
};

template <int KIND>
HR_INLINE void clear(States& states, i64 lines) {
  for (i64 x = 0; x < lines; ++x) {
    states.count[x] = 0;
    states.first[x] = KIND == EXTREME ? f64(infinity()) : 0.0;
    if constexpr (KIND == SPREAD) states.second[x] = 0;
    if constexpr (KIND == SPREAD) states.base[x] = 0;
  }
}

template <int KIND>
HR_INLINE void copy(States& to, const States& from, i64 lines) {
  for (i64 x = 0; x < lines; ++x) {
    to.count[x] = from.count[x];
    to.first[x] = from.first[x];
    if constexpr (KIND == SPREAD) to.second[x] = from.second[x];
    if constexpr (KIND == SPREAD) to.base[x] = from.base[x];
  }
}

/// Where a job's lines lie.
struct Lines {
  i64 address;  ///< Of the first one's index 0.
  i64 step;
  i64 count;
};

template <class T, int KIND>
HR_INLINE void take(States& states, const Lines& lines, i64 index, const Settings& given) {
  if (u64(index) >= u64(given.length)) return;
  HR_GLOBAL const T* row = element_at<T>(lines.address, index * lines.step);
  const f64 sign = given.sign;
  for (i64 x = 0; x < lines.count; ++x) {
    const f64 value = f64(row[x]);
    const bool counts = value == value;
    if constexpr (KIND == SUM) {
      states.first[x] += counts ? value : 0.0;
    } else if constexpr (KIND == EXTREME) {
      states.first[x] = lesser(sign * value, states.first[x]);
    } else {
      const f64 base = states.count[x] == 0 ? value : states.base[x];
      const f64 apart = counts ? value - base : 0.0;
      states.base[x] = counts ? base : states.base[x];
      states.first[x] += apart;
      states.second[x] += apart * apart;
    }
    states.count[x] += counts ? 1.0 : 0.0;
  }
}

template <class T, int KIND>
HR_INLINE void finish(HR_GLOBAL T* row, const States& a, const States& b, i64 lines,
                      const Settings& given) {
  const f64 least = given.least;
  const f64 sign = given.sign;
  const f64 ddof = given.ddof;
  const bool reduces = given.reduces != 0;
  for (i64 x = 0; x < lines; ++x) {
    const f64 count = a.count[x] + b.count[x];
    f64 result = 0;
    if constexpr (KIND == SUM) {
      result = (a.first[x] + b.first[x]) / (reduces ? count : 1.0);
    } else if constexpr (KIND == EXTREME) {
      result = sign * lesser(a.first[x], b.first[x]);
    } else {
      const f64 mean_a = a.first[x] / greater(a.count[x], 1.0);
      const f64 mean_b = b.first[x] / greater(b.count[x], 1.0);
      const f64 gap = (b.base[x] - a.base[x]) + (mean_b - mean_a);
      const f64 between =
          a.count[x] * b.count[x] > 0 ? gap * gap * (a.count[x] * b.count[x] / count) : 0.0;
      const f64 squares =
          (a.second[x] - mean_a * a.first[x]) + (b.second[x] - mean_b * b.first[x]) + between;
      result = count > ddof ? greater(0.0, squares) / (count - ddof) : f64(not_a_number());
      result = reduces ? sqrt(result) : result;
    }
    row[x] = T(count >= least ? result : f64(not_a_number()));
  }
}

template <class T, int KIND>
HR_INLINE void rolling(const Arguments& args, HR_LOCAL u64*) {
  const i64 axis = args.given.axis;
  const i64 end = args.tile.start[axis] + args.tile.extent[axis];
  States marks[STRIDE];
  States backward[STRIDE];
  States forward;
  for (i64 job = team_number(args.tile); job < args.tile.jobs; job += team_count(args.tile)) {
    const Stretch at = line_job_at(args.tile, job, axis);
    const i64 windows = lesser(args.tile.job_extent[axis], end - at.index[axis]);
    // Where the first window starts, and the index just after it.
    const i64 pivot = at.index[axis] + args.given.ahead + 1;
    const i64 oldest = pivot - args.given.window;
    for (i64 x = 0; x < at.end; x += VECTOR * team_lanes(args.tile)) {
      const Lines lines = {
          args.addresses[0] + (line_offset(args.tile, 0, at, axis) + x) * i64(sizeof(T)),
          args.tile.strides[0][axis], lesser(at.end - x, i64(VECTOR))};
      const i64 first = line_offset(args.tile, OUTPUT, at, axis) + x;
      // A mark has all from the end of its stride up to the pivot.
      const i64 strides = (windows + STRIDE - 1) / STRIDE;
      clear<KIND>(marks[strides - 1], lines.count);
      i64 next = lesser(pivot, args.given.length) - 1;
      for (i64 stride = strides - 1; stride >= 0; --stride) {
        if (stride < strides - 1) copy<KIND>(marks[stride], marks[stride + 1], lines.count);
        for (; next >= greater(oldest + lesser(windows, (stride + 1) * STRIDE), i64(0)); --next)
          take<T, KIND>(marks[stride], lines, next, args.given);
      }
      clear<KIND>(forward, lines.count);
      for (i64 stride = 0; stride < strides; ++stride) {
        const i64 count = lesser(windows - stride * STRIDE, i64(STRIDE));
        for (i64 i = count - 1; i >= 0; --i) {
          if (i == count - 1) copy<KIND>(backward[i], marks[stride], lines.count);
          if (i < count - 1) copy<KIND>(backward[i], backward[i + 1], lines.count);
          take<T, KIND>(backward[i], lines, oldest + stride * STRIDE + i, args.given);
        }
        for (i64 i = 0; i < count; ++i) {
          const i64 own = stride * STRIDE + i;
          if (own > 0) take<T, KIND>(forward, lines, pivot + own - 1, args.given);
          finish<T, KIND>(
              element_at<T>(args.addresses[OUTPUT],
                            first + (at.index[axis] + own) * args.tile.strides[OUTPUT][axis]),
              backward[i], forward, lines.count, args.given);
        }
      }
    }
  }
}

/// Every window, along a new last axis. The input has one too, of length one.
template <class T>
HR_INLINE void windows(const Arguments& args, HR_LOCAL u64*) {
  const i64 step = args.tile.strides[0][args.given.axis];
  for (i64 job = team_number(args.tile); job < args.tile.jobs; job += team_count(args.tile)) {
    const Stretch at = stretch_at(args.tile, job);
    HR_GLOBAL const T* from = element_at<T>(args.addresses[0], row_offset(args.tile, 0, at));
    HR_GLOBAL T* to = element_at<T>(args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, at));
    for (i64 x = at.index[LAST]; x < at.end; x += team_lanes(args.tile)) to[x] = from[x * step];
  }
}
