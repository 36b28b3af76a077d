// Stencils, after edge_kernel.inc. Generated text before it defines SIZE, BEFORE, PATCH and PADDED
// as functions of an axis, the axis ALONG which the window is longest, the elements LOADED and
// COMPUTED for a patch, and `combine`, which makes a result from what `Window::tap` gives for each
// position.

/// Of position `at` of a box in the patch with its halo. The box is the window, or else the patch.
template <bool OfWindow>
HR_INLINE u32 offset_in_patch(u32 at) {
  u32 offset = 0;
  u32 pitch = 1;
  HR_UNROLLED
  for (int axis = RANK - 1; axis >= 0; --axis) {
    const u32 length = OfWindow ? SIZE(axis) : PATCH(axis);
    offset += at % length * pitch;
    at /= length;
    pitch *= PADDED(axis);
  }
  return offset;
}

/// Moves to position `at` of the patch. False if the tile does not need that.
template <bool WithHalo>
HR_INLINE bool move_in_patch(const Arguments& args, Point& point, u32 at) {
  bool inside = true;
  HR_UNROLLED
  for (int axis = RANK - 1; axis >= 0; --axis) {
    const u32 length = WithHalo ? PADDED(axis) : PATCH(axis);
    point.index[axis] += at % length;
    at /= length;
    const i64 halo = length - PATCH(axis);
    inside = inside && point.index[axis] < args.axes[axis].start + args.axes[axis].extent + halo;
  }
  return inside;
}

HR_INLINE Point patch_corner(const Arguments& args, u64 number) {
  Point corner;
  HR_UNROLLED
  for (int axis = RANK - 1; axis >= 0; --axis) {
    const u64 patches = (args.axes[axis].extent + PATCH(axis) - 1) / PATCH(axis);
    corner.index[axis] = args.axes[axis].start + number % patches * PATCH(axis);
    number /= patches;
  }
  return corner;
}

struct InPatch {
  HR_LOCAL const Work* first;

  static HR_INLINE Work tap(const Arguments&, InPatch window, u32 at) {
    return window.first[offset_in_patch<true>(at)];
  }
};

/// A block loads a patch with its halo into shared memory, where every tap is a fixed offset.
/// numbers[0] is how many patches there are.
HR_INLINE void from_patches(const Arguments& args, HR_LOCAL u64* memory) {
  HR_LOCAL Work* patch = reinterpret_cast<HR_LOCAL Work*>(memory);
  for (u64 number = block_index(); number < u64(args.numbers[0]); number += block_count()) {
    const Point corner = patch_corner(args, number);
    sync_block();
    for (u32 i = thread_index(); i < LOADED; i += block_threads()) {
      Point point = corner;
      if (!move_in_patch<true>(args, point, i)) continue;
      HR_UNROLLED
      for (int axis = 0; axis < RANK; ++axis) point.index[axis] -= BEFORE(axis);
      patch[i] = input_at(args, point);
    }
    sync_block();
    for (u32 i = thread_index(); i < COMPUTED; i += block_threads()) {
      Point point = corner;
      if (!move_in_patch<false>(args, point, i)) continue;
      const InPatch window = {&patch[offset_in_patch<false>(i)]};
      *element<Out>(args, point, 1) = finished(combine<InPatch>(args, window));
    }
  }
}

struct InInput {
  Point centre;

  static HR_INLINE Work tap(const Arguments& args, InInput window, u32 at) {
    HR_UNROLLED
    for (int axis = RANK - 1; axis >= 0; --axis) {
      window.centre.index[axis] += i64(at % SIZE(axis)) - BEFORE(axis);
      at /= SIZE(axis);
    }
    return input_at(args, window.centre);
  }
};

/// For a window too large for shared memory.
HR_INLINE void from_input(const Arguments& args, HR_LOCAL u64*) {
  for (u64 i = thread_number(); i < tile_elements(args, -1); i += thread_count()) {
    const InInput window = {point_of(args, i, -1)};
    *element<Out>(args, window.centre, 1) = finished(combine<InInput>(args, window));
  }
}

struct InLine {
  const Work* first;

  static HR_INLINE Work tap(const Arguments&, InLine window, u32 at) { return window.first[at]; }
};

/// For a short window along one axis. A thread holds a patch with its halo in its registers.
/// numbers[0] is how many patches there are.
HR_INLINE void from_registers(const Arguments& args, HR_LOCAL u64*) {
  for (u64 number = thread_number(); number < u64(args.numbers[0]); number += thread_count()) {
    Point point = patch_corner(args, number);
    HR_GLOBAL Out* to = element<Out>(args, point, 1);
    const i64 count = args.axes[ALONG].start + args.axes[ALONG].extent - point.index[ALONG];
    point.index[ALONG] -= BEFORE(ALONG);
    Work line[LOADED];
    if (point.index[ALONG] >= 0 && point.index[ALONG] + LOADED <= args.axes[ALONG].length &&
        count >= COMPUTED) {
      HR_GLOBAL const In* from = element<In>(args, point, 0);
      HR_UNROLLED
      for (int i = 0; i < LOADED; ++i) line[i] = convert<Work>(from[i * args.strides[0][ALONG]]);
    } else {
      // A loop that is not unrolled keeps the code short, and so has to shift the registers.
      for (int i = 0; i < LOADED; ++i, ++point.index[ALONG]) {
        HR_UNROLLED
        for (int j = 1; j < LOADED; ++j) line[j - 1] = i > 0 ? line[j] : Work(0);
        line[LOADED - 1] = i < count + (LOADED - COMPUTED) ? input_at(args, point) : Work(0);
      }
    }
    HR_UNROLLED
    for (int i = 0; i < COMPUTED; ++i) {
      const InLine window = {&line[i]};
      if (i < count) to[i * args.strides[1][ALONG]] = finished(combine<InLine>(args, window));
    }
  }
}
