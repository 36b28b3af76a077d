// Moves lines between their windows and the workspace, where cuFFT transforms them. It comes after
// window_kernel.inc, and generated text before it defines Input, Result, AXIS and TO_REAL.
//
// numbers[0] lines from number numbers[1] on lie side by side at the address numbers[3]. Each has
// numbers[2] elements.

/// Neighbouring threads take neighbours in the window.
template <class T, class Move>
HR_INLINE void each_element(const Arguments& args, Move move) {
  const u64 count = args.numbers[0];
  const u64 length = args.numbers[2];
  for (u64 i = thread_number(); i < count * length; i += thread_count()) {
    const u64 line = AXIS == RANK - 1 ? i / length : i % count;
    const u64 along = AXIS == RANK - 1 ? i % length : i / count;
    Point point(args, args.numbers[1] + line, AXIS);
    point.index[AXIS] = along;
    move(reinterpret_cast<T*>(args.numbers[3])[line * length + along], point);
  }
}

/// cuFFT does not promise to ignore the imaginary parts that a real line's spectrum cannot have.
extern "C" __global__ void gather(const Arguments args) {
  each_element<Input>(args, [&](Input& element, const Point& point) {
    Input value = *point.in<const Input>(args, 0);
    const i64 along = point.index[AXIS];
    if (TO_REAL && (along == 0 || 2 * along == args.axes[AXIS].extent))
      value.parts[sizeof value / sizeof value.parts[0] - 1] = 0;
    element = value;
  });
}

extern "C" __global__ void scatter(const Arguments args) {
  each_element<Result>(args, [&](const Result& element, const Point& point) {
    *point.in<Result>(args, 1) = element;
  });
}
