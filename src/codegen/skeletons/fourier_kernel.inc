// Moves lines between their windows and the workspace, where a library transforms them. It comes
// after window_kernel.inc, and generated text before it defines R, AXIS, FROM_REAL, TO_REAL,
// WIDENED and PAIR_BYTES.
//
// numbers[0] lines from number numbers[1] on lie side by side in the first part of the workspace.
// Each has numbers[2] elements. If WIDENED, a real line and its spectrum are both whole and complex
// there.

struct alignas(PAIR_BYTES) Pair {
  R re;
  R im;
};

/// Where element `i` of the lines belongs, and where it lies in the workspace.
struct LineElement {
  Point point;
  u64 packed;
};

/// Neighbouring threads take neighbours in the window.
HR_INLINE LineElement line_element(const Arguments& args, u64 i) {
  const u64 count = args.numbers[0];
  const u64 length = args.numbers[2];
  const u64 line = AXIS == RANK - 1 ? i / length : i % count;
  const u64 along = AXIS == RANK - 1 ? i % length : i / count;
  LineElement found = {point_of(args, args.numbers[1] + line, AXIS), line * length + along};
  found.point.index[AXIS] = along;
  return found;
}

/// No library promises to ignore the imaginary parts that a real line's spectrum cannot have.
HR_INLINE void gather_lines(const Arguments& args, HR_LOCAL u64*) {
  for (u64 i = thread_number(); i < u64(args.numbers[0] * args.numbers[2]); i += thread_count()) {
    LineElement at = line_element(args, i);
    const i64 along = at.point.index[AXIS];
    const i64 length = args.axes[AXIS].extent;
    const bool mirrored = TO_REAL && 2 * along > length;
    if (mirrored) at.point.index[AXIS] = length - along;
    Pair value =
        FROM_REAL ? Pair{*element<R>(args, at.point, 0), 0} : *element<Pair>(args, at.point, 0);
    if (TO_REAL && (along == 0 || 2 * along == length)) value.im = 0;
    if (mirrored) value.im = -value.im;
    if constexpr (FROM_REAL && !WIDENED) {
      workspace<R>(args, 0)[at.packed] = value.re;
    } else {
      workspace<Pair>(args, 0)[at.packed] = value;
    }
  }
}

HR_INLINE void scatter_lines(const Arguments& args, HR_LOCAL u64*) {
  for (u64 i = thread_number(); i < u64(args.numbers[0] * args.numbers[2]); i += thread_count()) {
    const LineElement at = line_element(args, i);
    if (at.point.index[AXIS] >= args.axes[AXIS].extent) continue;
    if constexpr (TO_REAL) {
      *element<R>(args, at.point, 1) = workspace<R>(args, 0)[WIDENED ? 2 * at.packed : at.packed];
    } else {
      *element<Pair>(args, at.point, 1) = workspace<Pair>(args, 0)[at.packed];
    }
  }
}
