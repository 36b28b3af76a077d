// Stencils, after window_kernel.inc. Generated text before it defines the types In, Work and Out,
// MODE, OUTSIDE, the arrays SIZE, BEFORE and PATCH as functions of an axis, and `combine`, which
// makes a result from a function that gives the window's element at a position.

HR_INLINE Work input_at(const Arguments& args, Point point) {
  HR_UNROLLED
  for (int axis = 0; axis < RANK; ++axis) {
    point.index[axis] = folded_index(point.index[axis], args.axes[axis].length, MODE);
    if (point.index[axis] < 0) return OUTSIDE();
  }
  return convert<Work>(*point.in<const In>(args, 0));
}

/// SciPy truncates, and then wraps.
HR_INLINE Out finished(Work value) {
  constexpr bool wraps = is_float<Work> && is_exact<Out> && !same<Out, u64>;
  return convert<Out>(convert<If<wraps, i64, Work>>(value));
}

#ifdef HR_RESAMPLES

/// numbers[0] is the lead. PHASES has DEPTH taps for each of the UP phases.
extern "C" __global__ void run(const Arguments args) {
  for (u64 i = thread_number(); i < tile_elements(args); i += thread_count()) {
    const Point point(args, i);
    const i64 place = point.index[RANK - 1] * DOWN + args.numbers[0];
    Point tap = point;
    f64 sum = 0;
    for (i64 j = 0; j < DEPTH; ++j) {
      tap.index[RANK - 1] = place / UP - (DEPTH - 1) + j;
      sum += input_at(args, tap) * bits_as<f64>(PHASES[place % UP * DEPTH + j]);
    }
    *point.in<Out>(args, 1) = finished(sum);
  }
}

#elif defined(HR_PATCHES)

HR_INLINE constexpr u32 padded(int axis) { return PATCH(axis) + SIZE(axis) - 1; }
HR_INLINE constexpr u32 product(u32 (*length)(int), int axis = 0) {
  return axis == RANK ? 1 : length(axis) * product(length, axis + 1);
}
/// Of position `at` of a box in the patch with its halo.
template <u32 (*Length)(int)>
HR_INLINE u32 offset_in_patch(u32 at) {
  u32 offset = 0;
  u32 pitch = 1;
  HR_UNROLLED
  for (int axis = RANK - 1; axis >= 0; --axis) {
    offset += at % Length(axis) * pitch;
    at /= Length(axis);
    pitch *= padded(axis);
  }
  return offset;
}

/// Moves to position `at` of a box. False if the tile does not need that.
template <u32 (*Length)(int)>
HR_INLINE bool step(const Arguments& args, Point& point, u32 at) {
  bool inside = true;
  HR_UNROLLED
  for (int axis = RANK - 1; axis >= 0; --axis) {
    point.index[axis] += at % Length(axis);
    at /= Length(axis);
    const i64 halo = Length(axis) - PATCH(axis);
    inside = inside && point.index[axis] < args.axes[axis].start + args.axes[axis].extent + halo;
  }
  return inside;
}

/// A block loads a patch with its halo into shared memory, where every tap is a fixed offset.
/// numbers[0] is how many patches there are.
extern "C" __global__ void run(const Arguments args) {
  extern __shared__ u64 memory[];
  auto* patch = reinterpret_cast<Work*>(memory);
  constexpr u32 loaded = product(padded);
  constexpr u32 computed = product(PATCH);
  for (u64 number = blockIdx.x; number < u64(args.numbers[0]); number += gridDim.x) {
    Point corner(args, 0);
    u64 rest = number;
    for (int axis = RANK - 1; axis >= 0; --axis) {
      const u64 patches = (args.axes[axis].extent + PATCH(axis) - 1) / PATCH(axis);
      corner.index[axis] += rest % patches * PATCH(axis);
      rest /= patches;
    }
    __syncthreads();
    for (u32 i = threadIdx.x; i < loaded; i += blockDim.x) {
      Point point = corner;
      if (!step<padded>(args, point, i)) continue;
      HR_UNROLLED
      for (int axis = 0; axis < RANK; ++axis) point.index[axis] -= BEFORE(axis);
      patch[i] = input_at(args, point);
    }
    __syncthreads();
    for (u32 i = threadIdx.x; i < computed; i += blockDim.x) {
      Point point = corner;
      if (!step<PATCH>(args, point, i)) continue;
      const Work* window = patch + offset_in_patch<PATCH>(i);
      *point.in<Out>(args, 1) =
          finished(combine([&](u32 at) { return window[offset_in_patch<SIZE>(at)]; }));
    }
  }
}

#else

/// For a window too large for shared memory.
extern "C" __global__ void run(const Arguments args) {
  for (u64 i = thread_number(); i < tile_elements(args); i += thread_count()) {
    const Point point(args, i);
    *point.in<Out>(args, 1) = finished(combine([&](u32 at) {
      Point tap = point;
      HR_UNROLLED
      for (int axis = RANK - 1; axis >= 0; --axis) {
        tap.index[axis] += i64(at % SIZE(axis)) - BEFORE(axis);
        at /= SIZE(axis);
      }
      return input_at(args, tap);
    }));
  }
}

#endif
