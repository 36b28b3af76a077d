// What the kernels that work on windows share. Generated text before it defines RANK.

/// The host fills this word by word: see windowed.cpp. Axes are listed from the outermost.
struct Arguments {
  char* workspace;
  i64 numbers[4];  ///< Each kernel's own.
  struct {
    i64 start;   ///< Of the tile in the domain.
    i64 extent;  ///< Of the tile.
    i64 length;  ///< Of the input.
  } axes[RANK];
  struct {
    i64 origin;  ///< The address that the domain's first element would have.
    i64 strides[RANK];
  } operands[3];
};

/// An index of the domain.
struct Point {
  i64 index[RANK];

  /// Number `flat` of the tile in C order, where axis `skipped` stays at the tile's start.
  HR_INLINE Point(const Arguments& args, u64 flat, int skipped = -1) {
    HR_UNROLLED
    for (int axis = RANK - 1; axis >= 0; --axis) {
      const u64 extent = axis == skipped ? 1 : args.axes[axis].extent;
      index[axis] = args.axes[axis].start + flat % extent;
      flat /= extent;
    }
  }

  template <class T>
  HR_INLINE T* in(const Arguments& args, int operand) const {
    i64 offset = 0;
    HR_UNROLLED
    for (int axis = 0; axis < RANK; ++axis)
      offset += index[axis] * args.operands[operand].strides[axis];
    return reinterpret_cast<T*>(args.operands[operand].origin + offset * i64(sizeof(T)));
  }
};

HR_INLINE u64 tile_elements(const Arguments& args, int skipped = -1) {
  u64 count = 1;
  for (int axis = 0; axis < RANK; ++axis) count *= axis == skipped ? 1 : args.axes[axis].extent;
  return count;
}
