// Scans that hand on one number along an axis: the last one that was not NaN, or how many in a row
// have not been zero.

struct Settings {
  i64 axis;
};

struct Arguments {
  i64 addresses[5];
  Tile tile;
  Settings given;
};

template <class From, class T>
HR_INLINE void carry_on(const Arguments& args, HR_LOCAL u64*) {
  const i64 axis = args.given.axis;
  const i64 start = args.tile.start[axis];
  for (i64 job = team_number(args.tile); job < args.tile.jobs; job += team_count(args.tile)) {
    const Stretch at = line_job_at(args.tile, job, axis);
    for (i64 first = 0; first < at.end; first += VECTOR * team_lanes(args.tile)) {
      const i64 lines = lesser(at.end - first, i64(VECTOR));
      HR_GLOBAL T* state =
          element_at<T>(args.addresses[STATE], line_offset(args.tile, STATE, at, axis) + first);
      const i64 from = line_offset(args.tile, 0, at, axis) + first;
      const i64 to = line_offset(args.tile, OUTPUT, at, axis) + first;
      T held[VECTOR];
      for (i64 x = 0; x < lines; ++x) {
        if constexpr (is_float<T>) {
          held[x] = start > 0 ? state[x] : T(not_a_number());
        } else {
          held[x] = start > 0 ? state[x] : T(0);
        }
      }
      for (i64 i = start; i < start + args.tile.extent[axis]; ++i) {
        HR_GLOBAL const From* row =
            element_at<From>(args.addresses[0], from + i * args.tile.strides[0][axis]);
        HR_GLOBAL T* results =
            element_at<T>(args.addresses[OUTPUT], to + i * args.tile.strides[OUTPUT][axis]);
        for (i64 x = 0; x < lines; ++x) {
          if constexpr (is_float<T>) {
            held[x] = row[x] == row[x] ? row[x] : held[x];
          } else {
            held[x] = row[x] != 0 ? held[x] + 1 : T(0);
          }
          results[x] = held[x];
        }
      }
      for (i64 x = 0; x < lines; ++x) state[x] = held[x];
    }
  }
}
