// Scans, after window_kernel.inc. Generated text before it defines T, AXIS, CARRIED, FILTERS, and
// `start` and `next`, which make and advance a line's state.
//
// A thread runs along a line. Where lines are too few to fill the GPU, each is cut into numbers[0]
// stretches of numbers[1] elements. `probe_stretches` runs each from a neutral state,
// `link_stretches` finds from that the true state at its start, and `run_stretches` then computes
// them all at once.

struct Carried {
  T numbers[CARRIED];
};

struct Stretch {
  HR_GLOBAL const T* from;
  HR_GLOBAL T* to;
  HR_GLOBAL T* carry;
  i64 length;
  bool is_last;
};

HR_INLINE Stretch stretch_of(const Arguments& args, u64 line, i64 number) {
  Stretch stretch;
  Point point = point_of(args, line, AXIS);
  const i64 first = number * args.numbers[1];
  point.index[AXIS] += first;
  stretch.from = element<T>(args, point, 0);
  stretch.to = element<T>(args, point, 1);
  point.index[AXIS] = 0;
  stretch.carry = element<T>(args, point, 2);
  stretch.is_last = number + 1 == args.numbers[0];
  stretch.length = stretch.is_last ? args.axes[AXIS].extent - first : args.numbers[1];
  return stretch;
}

/// Of a line's first stretch.
HR_INLINE Carried first_state(const Arguments& args, Stretch stretch) {
  Carried state;
  start(state.numbers, *stretch.from);
  if (args.axes[AXIS].start == 0) return state;
  for (int i = 0; i < CARRIED; ++i) state.numbers[i] = stretch.carry[i * args.strides[2][AXIS]];
  return state;
}

/// A filter's end state is also linear in its start. So CARRIED more threads find what becomes of
/// each unit state over a stretch of silence.
HR_INLINE void probe_stretches(const Arguments& args, HR_LOCAL u64*) {
  const u64 lines = tile_elements(args, AXIS);
  const u64 stretches = lines * args.numbers[0];
  for (u64 i = thread_number(); i < stretches + (FILTERS ? CARRIED : 0); i += thread_count()) {
    const Stretch stretch = stretch_of(args, i % lines, i < stretches ? i / lines : 0);
    Carried state;
    start(state.numbers, T{});
    for (int j = 0; j < CARRIED; ++j) {
      if (i == stretches + j) state.numbers[j] = convert<T>(1);
    }
    for (i64 j = 0; j < stretch.length; ++j)
      next(state.numbers, i < stretches ? stretch.from[j * args.strides[0][AXIS]] : T{});
    workspace<Carried>(args, 0)[i] = state;
  }
}

HR_INLINE void link_stretches(const Arguments& args, HR_LOCAL u64*) {
  const u64 lines = tile_elements(args, AXIS);
  HR_GLOBAL Carried* links = workspace<Carried>(args, 0);
  for (u64 line = thread_number(); line < lines; line += thread_count()) {
    Carried state = first_state(args, stretch_of(args, line, 0));
    for (i64 number = 0; number < args.numbers[0]; ++number) {
      Carried after = links[number * lines + line];
      links[number * lines + line] = state;
      if constexpr (FILTERS) {
        HR_GLOBAL const Carried* units = &links[lines * args.numbers[0]];
        for (int i = 0; i < CARRIED; ++i) {
          for (int j = 0; j < CARRIED; ++j)
            after.numbers[j] = wrapping_add(
                after.numbers[j], wrapping_multiply(units[i].numbers[j], state.numbers[i]));
        }
        state = after;
      } else {
        next(state.numbers, after.numbers[0]);
      }
    }
  }
}

HR_INLINE void run_stretches(const Arguments& args, HR_LOCAL u64*) {
  const u64 lines = tile_elements(args, AXIS);
  for (u64 i = thread_number(); i < lines * args.numbers[0]; i += thread_count()) {
    const Stretch stretch = stretch_of(args, i % lines, i / lines);
    Carried state =
        args.numbers[0] > 1 ? workspace<Carried>(args, 0)[i] : first_state(args, stretch);
    for (i64 j = 0; j < stretch.length; ++j)
      stretch.to[j * args.strides[1][AXIS]] =
          next(state.numbers, stretch.from[j * args.strides[0][AXIS]]);
    for (int j = 0; stretch.is_last && j < CARRIED; ++j)
      stretch.carry[j * args.strides[2][AXIS]] = state.numbers[j];
  }
}
