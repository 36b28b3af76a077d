// A convolution along one axis, with weights of its own for each line. The inputs are the lines and
// the weights, all complex.

/// A thread computes so many results of a line at once, which share their loads.
constexpr int TOGETHER = 8;

struct Settings {
  i64 axis;
  i64 length;  ///< Of a line.
  i64 taps;
  i64 lead;     ///< The index in the full convolution of the first result.
  i64 varying;  ///< A bit for each axis along which the weights differ.
};

struct Arguments {
  i64 addresses[5];
  Tile tile;
  Settings given;
};

template <class R>
struct Pair {
  R re;
  R im;
};

template <class R>
HR_INLINE void add_products(HR_GLOBAL Pair<R>* __restrict sums,
                            HR_GLOBAL const Pair<R>* __restrict row,
                            HR_GLOBAL const Pair<R>* __restrict weights, i64 count) {
  for (i64 x = 0; x < count; ++x) {
    sums[x].re += row[x].re * weights[x].re - row[x].im * weights[x].im;
    sums[x].im += row[x].re * weights[x].im + row[x].im * weights[x].re;
  }
}

template <class R>
HR_INLINE void convolve_columns(const Arguments& args, HR_LOCAL u64*) {
  using Number = Pair<R>;
  const Number zero = {0, 0};
  for (i64 job = team_number(args.tile); job < args.tile.jobs; job += team_count(args.tile)) {
    const Stretch at = stretch_at(args.tile, job);
    i64 lines = 0;
    i64 weights = 0;
    i64 first = 0;
    i64 count = 0;
    i64 steps[3] = {0, 0, 0};
    HR_UNROLLED
    for (int axis = 0; axis < LAST; ++axis) {
      if (axis == args.given.axis) {
        first = at.index[axis] + args.given.lead;
        count = args.tile.start[axis] + args.tile.extent[axis] - at.index[axis];
        steps[0] = args.tile.strides[0][axis];
        steps[1] = args.tile.strides[1][axis];
        steps[2] = args.tile.strides[OUTPUT][axis];
      } else {
        lines += at.index[axis] * args.tile.strides[0][axis];
        weights += (args.given.varying >> axis & 1) * at.index[axis] * args.tile.strides[1][axis];
      }
    }
    const u64 end = u64(lesser(args.given.length, first + count));
    if (block_threads() == 1 && (args.given.varying >> LAST & 1) != 0) {
      // A core does better with the same sums a row at a time, as vectors.
      const i64 x = at.index[LAST];
      for (i64 i = 0; i < lesser(count, i64(TOGETHER)); ++i) {
        HR_GLOBAL Number* sums = element_at<Number>(
            args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, at) + x + i * steps[2]);
        for (i64 j = 0; j < at.end - x; ++j) sums[j] = zero;
        for (i64 tap = 0; tap < args.given.taps; ++tap) {
          if (u64(first + i - tap) >= end) continue;
          add_products<R>(
              sums, element_at<Number>(args.addresses[0], lines + x + (first + i - tap) * steps[0]),
              element_at<Number>(args.addresses[1], weights + x + tap * steps[1]), at.end - x);
        }
      }
      continue;
    }
    for (i64 x = at.index[LAST]; x < at.end; x += team_lanes(args.tile)) {
      const i64 line = lines + x;
      const i64 own = weights + (args.given.varying >> LAST & 1) * x;
      Number sums[TOGETHER];
      Number held[TOGETHER];
      HR_UNROLLED
      for (int i = 0; i < TOGETHER; ++i) {
        sums[i] = zero;
        held[i] = u64(first + i + 1) < end
                      ? *element_at<Number>(args.addresses[0], line + (first + i + 1) * steps[0])
                      : zero;
      }
      for (i64 tap = 0; tap < args.given.taps; ++tap) {
        const Number weight = *element_at<Number>(args.addresses[1], own + tap * steps[1]);
        HR_UNROLLED
        for (int i = TOGETHER - 1; i > 0; --i) held[i] = held[i - 1];
        held[0] = u64(first - tap) < end
                      ? *element_at<Number>(args.addresses[0], line + (first - tap) * steps[0])
                      : zero;
        HR_UNROLLED
        for (int i = 0; i < TOGETHER; ++i) {
          sums[i].re += held[i].re * weight.re - held[i].im * weight.im;
          sums[i].im += held[i].re * weight.im + held[i].im * weight.re;
        }
      }
      HR_UNROLLED
      for (int i = 0; i < TOGETHER; ++i) {
        if (i < count)
          *element_at<Number>(args.addresses[OUTPUT],
                              row_offset(args.tile, OUTPUT, at) + x + i * steps[2]) = sums[i];
      }
    }
  }
}
