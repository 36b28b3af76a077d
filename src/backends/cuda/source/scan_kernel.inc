// Scans, after window_kernel.inc. Generated text before it defines T, AXIS, CARRIED, FILTERS, and
// `start` and `next`, which make and advance a line's state.
//
// A thread runs along a line. Where lines are too few to fill the GPU, each is cut into numbers[0]
// stretches of numbers[1] elements. `probe` runs each stretch from a neutral state, `link` finds
// from that the true state at its start, and `run` then computes them all at once.

struct State {
  T numbers[CARRIED];
};

HR_INLINE State* links(const Arguments& args) { return reinterpret_cast<State*>(args.workspace); }

struct Stretch {
  const T* from;
  T* to;
  T* carry;
  i64 length;
  bool is_last;

  HR_INLINE Stretch(const Arguments& args, u64 line, i64 number) {
    Point point(args, line, AXIS);
    const i64 first = number * args.numbers[1];
    point.index[AXIS] += first;
    from = point.in<const T>(args, 0);
    to = point.in<T>(args, 1);
    point.index[AXIS] = 0;
    carry = point.in<T>(args, 2);
    is_last = number + 1 == args.numbers[0];
    length = is_last ? args.axes[AXIS].extent - first : args.numbers[1];
  }

  /// Of the line's first stretch.
  HR_INLINE State first_state(const Arguments& args) const {
    State state;
    start(state.numbers, *from);
    if (args.axes[AXIS].start == 0) return state;
    for (int i = 0; i < CARRIED; ++i) state.numbers[i] = carry[i * args.operands[2].strides[AXIS]];
    return state;
  }
};

/// A filter's end state is also linear in its start. So CARRIED more threads find what becomes of
/// each unit state over a stretch of silence.
extern "C" __global__ void probe(const Arguments args) {
  const u64 lines = tile_elements(args, AXIS);
  const u64 stretches = lines * args.numbers[0];
  for (u64 i = thread_number(); i < stretches + (FILTERS ? CARRIED : 0); i += thread_count()) {
    const Stretch stretch(args, i % lines, i < stretches ? i / lines : 0);
    State state;
    start(state.numbers, T{});
    for (int j = 0; j < CARRIED; ++j) {
      if (i == stretches + j) state.numbers[j] = convert<T>(1);
    }
    for (i64 j = 0; j < stretch.length; ++j)
      next(state.numbers, i < stretches ? stretch.from[j * args.operands[0].strides[AXIS]] : T{});
    links(args)[i] = state;
  }
}

extern "C" __global__ void link(const Arguments args) {
  const u64 lines = tile_elements(args, AXIS);
  const State* units = links(args) + lines * args.numbers[0];
  for (u64 line = thread_number(); line < lines; line += thread_count()) {
    State state = Stretch(args, line, 0).first_state(args);
    for (i64 number = 0; number < args.numbers[0]; ++number) {
      State& kept = links(args)[number * lines + line];
      State after = kept;
      kept = state;
      if constexpr (FILTERS) {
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

extern "C" __global__ void run(const Arguments args) {
  const u64 lines = tile_elements(args, AXIS);
  for (u64 i = thread_number(); i < lines * args.numbers[0]; i += thread_count()) {
    const Stretch stretch(args, i % lines, i / lines);
    State state = args.numbers[0] > 1 ? links(args)[i] : stretch.first_state(args);
    for (i64 j = 0; j < stretch.length; ++j)
      stretch.to[j * args.operands[1].strides[AXIS]] =
          next(state.numbers, stretch.from[j * args.operands[0].strides[AXIS]]);
    for (int j = 0; stretch.is_last && j < CARRIED; ++j)
      stretch.carry[j * args.operands[2].strides[AXIS]] = state.numbers[j];
  }
}
