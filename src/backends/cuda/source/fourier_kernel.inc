// Moves lines between their windows and the workspace, where cuFFT transforms them. It comes after
// window_kernel.inc, and generated text before it defines Input, Result, AXIS, TO_REAL and WIDENED.
//
// numbers[0] lines from number numbers[1] on lie side by side at the address numbers[3]. Each has
// numbers[2] elements. If WIDENED, a real line and its spectrum are both whole and complex there.

using Spectral = If<TO_REAL, Input, Result>;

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

/// The element of `value`'s parts, with zeros for those that it lacks.
template <class To, class From>
HR_INLINE To with_parts_of(const From& value) {
  To result{};
  memcpy(&result, &value, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return result;
}

/// cuFFT does not promise to ignore the imaginary parts that a real line's spectrum cannot have.
extern "C" __global__ void gather(const Arguments args) {
  using Packed = If<WIDENED, Spectral, Input>;
  each_element<Packed>(args, [&](Packed& element, Point point) {
    const i64 along = point.index[AXIS];
    const i64 length = args.axes[AXIS].extent;
    const bool mirrored = TO_REAL && 2 * along > length;
    if (mirrored) point.index[AXIS] = length - along;
    Input value = *point.in<const Input>(args, 0);
    auto& imaginary = value.parts[sizeof value / sizeof value.parts[0] - 1];
    if (TO_REAL && (along == 0 || 2 * along == length)) imaginary = 0;
    if (mirrored) imaginary = -imaginary;
    element = with_parts_of<Packed>(value);
  });
}

extern "C" __global__ void scatter(const Arguments args) {
  using Packed = If<WIDENED, Spectral, Result>;
  each_element<Packed>(args, [&](const Packed& element, const Point& point) {
    if (point.index[AXIS] < args.axes[AXIS].extent)
      *point.in<Result>(args, 1) = with_parts_of<Result>(element);
  });
}
