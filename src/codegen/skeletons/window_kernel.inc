// What the kernels that work on windows share. Generated text before it defines RANK.

struct Axis {
  i64 start;   ///< Of the tile in the domain.
  i64 extent;  ///< Of the tile.
  i64 length;  ///< Of the input.
};

/// The host fills this word by word: see backends/gpu/windowed.cpp. Axes are listed from the
/// outermost.
struct Arguments {
  /// The one that each operand's element at the domain's origin would have, and then two in the
  /// workspace.
  i64 addresses[5];
  i64 numbers[4];  ///< Each kernel's own.
  Axis axes[RANK];
  i64 strides[3][RANK];
};

/// An index of the domain.
struct Point {
  i64 index[RANK];
};

/// Number `flat` of the tile in C order, where axis `skipped`, unless that is -1, stays at the
/// tile's start.
HR_INLINE Point point_of(const Arguments& args, u64 flat, int skipped) {
  Point point;
  HR_UNROLLED
  for (int axis = RANK - 1; axis >= 0; --axis) {
    const u64 extent = axis == skipped ? 1 : args.axes[axis].extent;
    point.index[axis] = args.axes[axis].start + flat % extent;
    flat /= extent;
  }
  return point;
}

HR_INLINE u64 tile_elements(const Arguments& args, int skipped) {
  u64 count = 1;
  HR_UNROLLED
  for (int axis = 0; axis < RANK; ++axis) count *= axis == skipped ? 1 : args.axes[axis].extent;
  return count;
}

template <class T>
HR_INLINE HR_GLOBAL T* element(const Arguments& args, Point point, int operand) {
  i64 offset = 0;
  HR_UNROLLED
  for (int axis = 0; axis < RANK; ++axis) offset += point.index[axis] * args.strides[operand][axis];
  return reinterpret_cast<HR_GLOBAL T*>(args.addresses[operand] + offset * i64(sizeof(T)));
}

template <class T>
HR_INLINE HR_GLOBAL T* workspace(const Arguments& args, int part) {
  return reinterpret_cast<HR_GLOBAL T*>(args.addresses[3 + part]);
}
