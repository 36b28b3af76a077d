// One axis of the Euclidean distance transform, after Meijster: each element becomes the least,
// over its line, of a squared distance plus what the input has there. A thread takes a line.

struct Settings {
  i64 axis;
  f64 spacing;
};

struct Arguments {
  i64 addresses[5];
  Tile tile;
  Settings given;
};

struct Parabola {
  i64 centre;
  i64 first;  ///< Of the indices at which it is the lowest.
  f64 height;
};

struct Envelope {
  HR_GLOBAL const f64* from;
  HR_GLOBAL u64* to;
  i64 from_step;
  i64 to_step;
};

/// The stack lies in the output. Each parabola is the lowest somewhere, so its slot is still there
/// when the results are written from the end.
HR_INLINE Parabola stacked(const Envelope& line, i64 slot) {
  const u64 word = line.to[slot * line.to_step];
  const i64 centre = i64(word >> 32);
  return {centre, i64(u32(word)), line.from[centre * line.from_step]};
}

HR_INLINE f64 height_at(Parabola parabola, i64 x, f64 spacing) {
  const f64 away = f64(x - parabola.centre) * spacing;
  return away * away + parabola.height;
}

HR_INLINE void lower_envelope(const Envelope& line, i64 length, f64 spacing) {
  i64 count = 0;
  Parabola top = {0, 0, infinity()};
  for (i64 x = 0; x < length; ++x) {
    Parabola next = {x, 0, line.from[x * line.from_step]};
    if (next.height == infinity()) continue;
    while (count > 0 && height_at(top, top.first, spacing) > height_at(next, top.first, spacing)) {
      if (--count > 0) top = stacked(line, count - 1);
    }
    if (count > 0) {
      const f64 apart = f64(x - top.centre) * spacing * spacing;
      const f64 crossing = (f64(x + top.centre) + (next.height - top.height) / apart) / 2;
      if (crossing >= f64(length - 1)) continue;
      next.first = greater(i64(greater(crossing, 0.0)), top.first) + 1;
    }
    if (next.first == length) continue;
    top = next;
    line.to[count++ * line.to_step] = u64(x) << 32 | u64(next.first);
  }
  for (i64 x = length - 1; x >= 0; --x) {
    if (x < top.first) top = stacked(line, --count - 1);
    line.to[x * line.to_step] = bits_as<u64>(height_at(top, x, spacing));
  }
}

HR_INLINE void distances(const Arguments& args, HR_LOCAL u64*) {
  Envelope line;
  i64 length = 0;
  HR_UNROLLED
  for (int axis = 0; axis < AXES; ++axis) {
    if (axis > 0 && axis != args.given.axis) continue;
    length = args.tile.extent[axis];
    line.from_step = args.tile.strides[0][axis];
    line.to_step = args.tile.strides[OUTPUT][axis];
  }
  for (i64 job = i64(thread_number()); job < args.tile.jobs; job += i64(thread_count())) {
    const Stretch at = job_at(args.tile, job);
    line.from = element_at<f64>(args.addresses[0], row_offset(args.tile, 0, at) + at.index[LAST]);
    line.to =
        element_at<u64>(args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, at) + at.index[LAST]);
    lower_envelope(line, length, args.given.spacing);
  }
}
