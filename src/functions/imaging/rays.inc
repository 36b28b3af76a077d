// Parallel rays through slices, with the geometry of scikit-image: at the angle t, the pixel that
// lies u to the right of the centre and v below it is seen at column center + u cos t - v sin t.
// The second input has a row for each projection: its cosine, its sine and its number.

/// A thread takes so many slices at once, which share their geometry.
constexpr int SLICES = 4;

/// `spread_spectra` weighs samples by a Gaussian of this variance, out to about this distance. With
/// a grid of twice the image's size, what is cut off and what is aliased are both about 0.001.
constexpr f32 VARIANCE = 0.65F;
constexpr int RADIUS = 3;

struct Settings {
  i64 size;    ///< Of a slice.
  i64 period;  ///< Of a filtered projection, and of the grid.
  i64 angles;
  i64 buckets;
  i64 first_row;  ///< Of the band of each slice that `project` has.
  i64 rows;
  f64 center;
};

struct Arguments {
  i64 addresses[5];
  Tile tile;
  Settings given;
};

HR_INLINE i64 slices_from(const Arguments& args, const Stretch& at, int axis) {
  return lesser(i64(SLICES), args.tile.start[axis] + args.tile.extent[axis] - at.index[axis]);
}

/// From (angle, slice, period), which is a power of two, to (slice, y, x).
HR_INLINE void back_project(const Arguments& args, HR_LOCAL u64*) {
  HR_GLOBAL const f32* turns = element_at<f32>(args.addresses[1], 0);
  const i32 wrap = i32(args.given.period - 1);
  const i64 middle = args.given.size / 2;
  for (i64 job = team_number(args.tile); job < args.tile.jobs; job += team_count(args.tile)) {
    const Stretch at = stretch_at(args.tile, job);
    const i64 count = slices_from(args, at, LAST - 2);
    const i64 v = at.index[LAST - 1] - middle;
    for (i64 x = at.index[LAST]; x < at.end; x += team_lanes(args.tile)) {
      const i64 u = x - middle;
      f32 sums[SLICES] = {0, 0, 0, 0};
      for (i64 angle = 0; angle < args.given.angles && u * u + v * v <= middle * middle; ++angle) {
        const f32 column =
            f32(u) * turns[3 * angle] - f32(v) * turns[3 * angle + 1] + f32(args.given.center);
        const f32 below = floor(column);
        HR_UNROLLED
        for (int i = 0; i < SLICES; ++i) {
          if (i >= count) continue;
          HR_GLOBAL const f32* line = element_at<f32>(
              args.addresses[0], angle * args.tile.strides[0][LAST - 2] +
                                     (at.index[LAST - 2] + i) * args.tile.strides[0][LAST - 1]);
          const f32 left = line[i32(below) & wrap];
          sums[i] += left + (column - below) * (line[(i32(below) + 1) & wrap] - left);
        }
      }
      HR_UNROLLED
      for (int i = 0; i < SLICES; ++i) {
        if (i < count)
          *element_at<f32>(args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, at) +
                                                       i * args.tile.strides[OUTPUT][LAST - 2] +
                                                       x) = sums[i];
      }
    }
  }
}

/// From (slice, y, x) to (angle, slice, column), by a bilinear sample at each step along the ray.
HR_INLINE void project(const Arguments& args, HR_LOCAL u64*) {
  const i64 middle = args.given.size / 2;
  const i64 pitch = args.tile.strides[0][LAST - 1];
  const u32 columns = u32(args.given.size);
  const u32 rows = u32(args.given.rows);
  for (i64 job = team_number(args.tile); job < args.tile.jobs; job += team_count(args.tile)) {
    const Stretch at = stretch_at(args.tile, job);
    const i64 count = slices_from(args, at, LAST - 1);
    HR_GLOBAL const f32* turn = element_at<f32>(args.addresses[1], 3 * at.index[LAST - 2]);
    for (i64 column = at.index[LAST]; column < at.end; column += team_lanes(args.tile)) {
      const f32 across = f32(f64(column) - args.given.center);
      f32 sums[SLICES] = {0, 0, 0, 0};
      for (i64 step = -middle; step < args.given.size - middle; ++step) {
        const f32 u = across * turn[0] + f32(step) * turn[1];
        const f32 v = f32(step) * turn[0] - across * turn[1];
        const i32 x = i32(floor(u)) + i32(middle);
        const i32 y = i32(floor(v)) + i32(middle - args.given.first_row);
        if (u32(x + 1) > columns || u32(y + 1) > rows) continue;
        const f32 right = u - floor(u);
        const f32 down = v - floor(v);
        HR_UNROLLED
        for (int i = 0; i < SLICES; ++i) {
          if (i >= count) continue;
          HR_GLOBAL const f32* corner = element_at<f32>(
              args.addresses[0],
              (at.index[LAST - 1] + i) * args.tile.strides[0][LAST - 2] + y * pitch + x);
          f32 values[4];
          HR_UNROLLED
          for (int tap = 0; tap < 4; ++tap)
            values[tap] = u32(x + tap % 2) < columns && u32(y + tap / 2) < rows
                              ? corner[tap / 2 * pitch + tap % 2]
                              : 0.0F;
          const f32 upper = values[0] + right * (values[1] - values[0]);
          sums[i] += upper + down * (values[2] + right * (values[3] - values[2]) - upper);
        }
      }
      HR_UNROLLED
      for (int i = 0; i < SLICES; ++i) {
        if (i < count)
          *element_at<f32>(args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, at) +
                                                       i * args.tile.strides[OUTPUT][LAST - 1] +
                                                       column) = sums[i];
      }
    }
  }
}

struct alignas(8) Wave {
  f32 re;
  f32 im;
};

struct Waves {
  Wave of[SLICES];
};

/// The Gaussian at this squared distance, as the 16th power of a short series.
HR_INLINE f32 bell(f32 squared) {
  const f32 x = squared * (1 / (32 * VARIANCE));
  f32 value = 1 - x * (1 - x * (0.5F - x * (1.0F / 6 - x * (1.0F / 24))));
  HR_UNROLLED
  for (int i = 0; i < 4; ++i) value *= value;
  return value;
}

/// Adds the samples near a frequency. They lie on the lines whose angles are near its own, which
/// the third input finds: it says how many lines, in their order, come before each bucket of a half
/// turn.
HR_INLINE void add_samples(const Arguments& args, i64 first_slice, i64 count, f32 x, f32 y,
                           Waves& sums) {
  const f32 half_turn = 3.14159265F;
  const i32 period = i32(args.given.period);
  const i32 angles = i32(args.given.angles);
  const i32 buckets = i32(args.given.buckets);
  const f32 radius = sqrt(x * x + y * y);
  if (radius >= f32(period - RADIUS - 1)) return;
  i32 line = 0;
  i32 lines = angles;
  if (radius > 2 * RADIUS) {
    HR_GLOBAL const i32* before = element_at<i32>(args.addresses[2], 0);
    const f32 own = (atan2(-y, x) / half_turn + 2) * f32(buckets);
    const f32 leeway = 1.06F * RADIUS / half_turn * f32(buckets) / radius;
    const i32 first = i32(own - leeway);
    const i32 end = i32(own + leeway) + 1;
    line = before[first % buckets];
    lines = before[end % buckets] + (end / buckets - first / buckets) * angles - line;
  }
  for (; lines > 0; --lines, ++line) {
    HR_GLOBAL const f32* turn =
        element_at<f32>(args.addresses[1], 3 * (line < angles ? line : line - angles));
    const f32 across = x * turn[1] + y * turn[0];
    if (fabs(across) >= RADIUS) continue;
    // A real projection's negative frequencies are the conjugates of its positive ones.
    const f32 along = x * turn[0] - y * turn[1];
    const i32 first = i32(fabs(along)) + 1 - RADIUS;
    const i64 row = i64(turn[2]) * args.tile.strides[0][LAST - 2] +
                    first_slice * args.tile.strides[0][LAST - 1];
    HR_UNROLLED
    for (int tap = 0; tap < 2 * RADIUS; ++tap) {
      const i32 sample = first + tap;
      const f32 away = fabs(along) - f32(sample);
      const f32 weight = bell(away * away + across * across);
      const f32 mirrored = (along < 0) != (sample < 0) ? -weight : weight;
      HR_UNROLLED
      for (int i = 0; i < SLICES; ++i) {
        if (i >= count) continue;
        const Wave wave = *element_at<Wave>(
            args.addresses[0], row + i * args.tile.strides[0][LAST - 1] + greater(sample, -sample));
        sums.of[i].re += wave.re * weight;
        sums.of[i].im += wave.im * mirrored;
      }
    }
  }
}

/// From the spectra of projections, (angle, slice, period), to half of each slice's spectrum, with
/// the slice's corner at the origin. What lies beyond the pixels' highest frequency folds back.
HR_INLINE void spread_spectra(const Arguments& args, HR_LOCAL u64*) {
  const i64 period = args.given.period;
  for (i64 job = team_number(args.tile); job < args.tile.jobs; job += team_count(args.tile)) {
    const Stretch at = stretch_at(args.tile, job);
    const i64 count = slices_from(args, at, LAST - 2);
    const i64 y = at.index[LAST - 1];
    for (i64 x = at.index[LAST]; x < at.end; x += team_lanes(args.tile)) {
      Waves sums;
      HR_UNROLLED
      for (int i = 0; i < SLICES; ++i) sums.of[i].re = sums.of[i].im = 0;
      for (int fold = 0; fold < 4; ++fold)
        add_samples(args, at.index[LAST - 2], count, f32(x - fold % 2 * period),
                    f32(y - fold / 2 * period), sums);
      const f32 phase = f32((x + y) * (args.given.size / 2) % period) / f32(period) * -6.28318531F;
      const f32 cosine = cos(phase);
      const f32 sine = sin(phase);
      HR_UNROLLED
      for (int i = 0; i < SLICES; ++i) {
        const Wave moved = {sums.of[i].re * cosine - sums.of[i].im * sine,
                            sums.of[i].re * sine + sums.of[i].im * cosine};
        if (i < count)
          *element_at<Wave>(args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, at) +
                                                        i * args.tile.strides[OUTPUT][LAST - 2] +
                                                        x) = moved;
      }
    }
  }
}
