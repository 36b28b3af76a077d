// Spline interpolation at mapped coordinates, with SciPy's rules for the edges and its order of
// operations. The inputs are the array, and then its coordinates or a matrix for each frame.

constexpr int MOST_WARPED = 4;

/// The first four are those of `folded_index`.
constexpr int REFLECT = 0;
constexpr int GRID_CONSTANT = 1;
constexpr int NEAREST = 2;
constexpr int MIRROR = 3;
constexpr int GRID_WRAP = 4;
constexpr int CONSTANT = 5;
constexpr int WRAP = 6;

constexpr int BY_MATRIX = 0;
constexpr int BY_COORDINATES = 1;
constexpr int BY_FRAME = 2;

/// Coordinate w, along `axis[w]` of the input, is offset[w] + matrix[w] . (index + lead) + padding.
struct Settings {
  f64 matrix[MOST_WARPED][AXES];
  f64 offset[MOST_WARPED];
  f64 lead[AXES];
  f64 padding;
  i64 axis[MOST_WARPED];
  i64 length[MOST_WARPED];
  /// Only the taps within these bounds count, so that the parts of an input add up to the whole.
  i64 first[MOST_WARPED];
  i64 end[MOST_WARPED];
  i64 kept;  ///< A bit for each axis along which the input has the output's index.
  i64 source;
  i64 first_axis;  ///< Of the output.
  i64 mode;
  f64 cval;
};

struct Arguments {
  i64 addresses[5];
  Tile tile;
  Settings given;
};

HR_INLINE f64 whole_periods(f64 at, f64 period) { return period * f64(i64(at / period)); }

/// The coordinate that stands for one outside the axis. It may lie up to one step beyond an end.
HR_INLINE f64 folded_coordinate(f64 at, i64 length, int mode) {
  const f64 size = f64(length);
  if (mode == GRID_CONSTANT || mode == NEAREST) return at;
  if (length == 1) return 0;
  const f64 period = mode == MIRROR    ? 2 * size - 2
                     : mode == REFLECT ? 2 * size
                     : mode == WRAP    ? size - 1
                                       : size;
  if (at > 0) {
    at -= whole_periods(at, period);
    return at < size ? at : mode == MIRROR ? period - at : period - at - 1;
  }
  if (mode == WRAP) return at + (whole_periods(-at, period) + period);
  if (mode == GRID_WRAP) return at + (whole_periods(-1 - at, period) + period);
  if (mode == MIRROR || at < -period) at += whole_periods(-at, period);
  if (mode == MIRROR) return at <= 1 - size ? at + period : -at;
  return at < -size ? at + period : -at - 1;
}

template <int ORDER>
HR_INLINE f64 tap_weight(f64 fraction, int tap) {
  const f64 rest = 1 - fraction;
  if constexpr (ORDER == 0) return 1;
  if constexpr (ORDER == 1) return tap == 0 ? rest : 1 - rest;
  const f64 near = tap == 1 || tap == 3 ? fraction : rest;
  const f64 sixfold = tap == 1 || tap == 2 ? near * near * (near - 2) * 3 + 4 : near * near * near;
  return sixfold * (1.0 / 6);
}

struct Taps {
  i64 first[MOST_WARPED];
  f64 fraction[MOST_WARPED];
  i64 pitch[MOST_WARPED];
};

/// Where some of the taps lie beyond an end of the input, or of its part.
template <class T, int WARPED, int ORDER>
HR_INLINE f64 sum_at_edge(const Arguments& args, i64 row, const Taps& taps) {
  constexpr int bits = ORDER == 3 ? 2 : ORDER;
  const int mode = int(args.given.mode);
  f64 sum = 0;
  for (int which = 0; which < 1 << (bits * WARPED); ++which) {
    i64 offset = row;
    bool is_outside = false;
    bool counts = true;
    HR_UNROLLED
    for (int w = 0; w < WARPED; ++w) {
      const i64 length = args.given.length[w];
      i64 index = taps.first[w] + (which >> (bits * (WARPED - 1 - w)) & ORDER);
      index = mode == GRID_WRAP ? (index % length + length) % length
                                : folded_index(index, length, lesser(mode, MIRROR));
      is_outside = is_outside || index < 0;
      counts = counts && index >= args.given.first[w] && index < args.given.end[w];
      offset += index * taps.pitch[w];
    }
    if (!is_outside && !counts) continue;
    f64 term = is_outside ? args.given.cval : f64(*element_at<T>(args.addresses[0], offset));
    HR_UNROLLED
    for (int w = 0; w < WARPED; ++w)
      term *= tap_weight<ORDER>(taps.fraction[w], which >> (bits * (WARPED - 1 - w)) & ORDER);
    sum += term;
  }
  return sum;
}

template <class T, int WARPED, int ORDER>
HR_INLINE f64 sum_inside(const Arguments& args, i64 row, const Taps& taps) {
  constexpr int bits = ORDER == 3 ? 2 : ORDER;
  f64 weights[WARPED][4];
  HR_UNROLLED
  for (int w = 0; w < WARPED; ++w) {
    row += taps.first[w] * taps.pitch[w];
    HR_UNROLLED
    for (int tap = 0; tap <= ORDER; ++tap)
      weights[w][tap] = tap_weight<ORDER>(taps.fraction[w], tap);
  }
  HR_GLOBAL const T* corner = element_at<T>(args.addresses[0], row);
  f64 sum = 0;
  // Cubic taps are summed line by line, which takes a third of the products.
  constexpr int outer = ORDER == 3 ? WARPED - 1 : WARPED;
  HR_UNROLLED
  for (int which = 0; which < 1 << (bits * outer); ++which) {
    i64 offset = 0;
    HR_UNROLLED
    for (int w = 0; w < outer; ++w)
      offset += (which >> (bits * (outer - 1 - w)) & ORDER) * taps.pitch[w];
    f64 term = corner[offset];
    if constexpr (ORDER == 3) {
      term *= weights[outer][0];
      HR_UNROLLED
      for (int tap = 1; tap < 4; ++tap)
        term += corner[offset + tap * taps.pitch[outer]] * weights[outer][tap];
    }
    HR_UNROLLED
    for (int w = 0; w < outer; ++w) term *= weights[w][which >> (bits * (outer - 1 - w)) & ORDER];
    sum += term;
  }
  return sum;
}

/// `taps` comes with the coordinates in the place of the fractions.
template <class T, int WARPED, int ORDER>
HR_INLINE f64 interpolated(const Arguments& args, i64 row, Taps taps) {
  const int mode = int(args.given.mode);
  bool is_inside = true;
  bool is_elsewhere = false;
  HR_UNROLLED
  for (int w = 0; w < WARPED; ++w) {
    const i64 length = args.given.length[w];
    f64 at = taps.fraction[w] + args.given.padding;
    if (!(at >= 0 && at <= f64(length - 1))) {
      if (mode == CONSTANT || (at != at && mode == GRID_CONSTANT)) return args.given.cval;
      if (at != at) return at;
      at = folded_coordinate(lesser(greater(at, -0x1p50), 0x1p50), length, mode);
    }
    const f64 below = floor(ORDER == 0 ? at + 0.5 : at);
    const i64 first = i64(below) - ORDER / 2;
    taps.first[w] = first;
    taps.fraction[w] = at - below;
    if (first >= args.given.first[w] && first + ORDER < args.given.end[w]) continue;
    is_inside = false;
    is_elsewhere =
        is_elsewhere || (first >= 0 && first + ORDER < length &&
                         (first + ORDER < args.given.first[w] || first >= args.given.end[w]));
  }
  if (is_inside) return sum_inside<T, WARPED, ORDER>(args, row, taps);
  if (is_elsewhere && mode != GRID_CONSTANT) return 0;
  return sum_at_edge<T, WARPED, ORDER>(args, row, taps);
}

/// The coordinates of a row, as functions of the last index.
struct Line {
  f64 base[MOST_WARPED];
  f64 slope[MOST_WARPED];
};

template <int WARPED>
HR_INLINE Line line_of(const Arguments& args, const Stretch& at) {
  Line line;
  HR_UNROLLED
  for (int w = 0; w < WARPED; ++w) {
    line.base[w] = args.given.offset[w];
    line.slope[w] = args.given.matrix[w][LAST];
    HR_UNROLLED
    for (int axis = 0; axis < LAST; ++axis)
      line.base[w] += args.given.matrix[w][axis] * (f64(at.index[axis]) + args.given.lead[axis]);
    if (args.given.source != BY_FRAME) continue;
    HR_GLOBAL const f64* own = element_at<f64>(
        args.addresses[1], at.index[LAST - WARPED] * args.tile.strides[1][LAST - 2] +
                               w * args.tile.strides[1][LAST - 1]);
    line.base[w] = own[WARPED];
    line.slope[w] = own[WARPED - 1];
    HR_UNROLLED
    for (int j = 0; j + 1 < WARPED; ++j) line.base[w] += own[j] * f64(at.index[AXES - WARPED + j]);
  }
  return line;
}

template <class T, int WARPED, int ORDER>
HR_INLINE void warp(const Arguments& args, HR_LOCAL u64*) {
  Taps taps;
  i64 coordinate_pitch = 0;
  HR_UNROLLED
  for (int axis = 0; axis < AXES; ++axis) {
    if (axis + 1 == args.given.first_axis) coordinate_pitch = args.tile.strides[1][axis];
    HR_UNROLLED
    for (int w = 0; w < WARPED; ++w) {
      if (axis == 0 || axis == args.given.axis[w]) taps.pitch[w] = args.tile.strides[0][axis];
    }
  }
  const i64 along = args.given.kept >> LAST & 1;
  for (i64 i = team_number(args.tile); i < args.tile.jobs; i += team_count(args.tile)) {
    const Stretch at = stretch_at(args.tile, i);
    const Line line = line_of<WARPED>(args, at);
    i64 row = 0;
    HR_UNROLLED
    for (int axis = 0; axis < LAST; ++axis)
      row += (args.given.kept >> axis & 1) * at.index[axis] * args.tile.strides[0][axis];
    const i64 coordinates = row_offset(args.tile, 1, at);
    const i64 results = row_offset(args.tile, OUTPUT, at);
    for (i64 x = at.index[LAST]; x < at.end; x += team_lanes(args.tile)) {
      HR_UNROLLED
      for (int w = 0; w < WARPED; ++w) {
        taps.fraction[w] =
            args.given.source == BY_COORDINATES
                ? *element_at<f64>(args.addresses[1], coordinates + w * coordinate_pitch + x)
                : line.base[w] + line.slope[w] * (f64(x) + args.given.lead[LAST]);
      }
      *element_at<T>(args.addresses[OUTPUT], results + x) =
          T(interpolated<T, WARPED, ORDER>(args, row + along * x, taps));
    }
  }
}
