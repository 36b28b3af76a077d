// What the wide filters of GPUs share. A block copies a patch with its halo into its workspace, in
// C order. A window, and its result, go by the position there of the window's first element.

struct Settings {
  i64 length[AXES];  ///< Of the array.
  i64 size[AXES];
  i64 before[AXES];
  i64 pitch[AXES];  ///< In the workspace.
  i64 axis;         ///< Along which the window is longest.
  i64 window;       ///< Its length along that.
  i64 step;         ///< The pitch of that.
  i64 room;         ///< How many elements a patch may have with its halo.
  i64 mode;
  u64 outside;  ///< A key, or the bits of a double.
  f64 divisor;
  i64 rank;
  i64 part;       ///< For running: how many elements make one total.
  i64 exposed;    ///< For sliding: how many taps enter with each step.
  i64 span;       ///< For sliding: of a window, in positions.
  i64 points;     ///< For a transform. It is a power of four.
  f64 trusted;    ///< For a transform: the least result to keep, as a share of the usual one.
  i64 has_holes;  ///< For a transform: whether a weight of zero stands for no tap.
};

struct Arguments {
  i64 addresses[5];
  Tile tile;
  Settings given;
};

struct Extent {
  u32 along[AXES];
  u32 count;
};

struct Patch {
  i64 corner[AXES];
  Extent results;
  Extent padded;  ///< With the halo.
  Extent lines;   ///< Along the window's axis.
  u32 length;     ///< Of a line of results.
};

HR_INLINE Patch patch_at(const Arguments& args, i64 job) {
  const Stretch at = job_at(args.tile, job);
  Patch patch;
  patch.results.count = patch.padded.count = patch.lines.count = 1;
  HR_UNROLLED
  for (int axis = 0; axis < AXES; ++axis) {
    const i64 left = args.tile.start[axis] + args.tile.extent[axis] - at.index[axis];
    const u32 extent = u32(lesser(args.tile.job_extent[axis], left));
    patch.corner[axis] = at.index[axis];
    patch.results.count *= patch.results.along[axis] = extent;
    patch.padded.count *= patch.padded.along[axis] = extent + u32(args.given.size[axis] - 1);
    patch.lines.count *= patch.lines.along[axis] = axis == args.given.axis ? 1 : extent;
  }
  patch.length = patch.results.count / patch.lines.count;
  return patch;
}

/// Splits off the index along one axis from a number in C order, starting with the last axis.
HR_INLINE u32 next_index(u32& number, u32 extent) {
  if (extent == 1) return 0;
  const u32 index = number % extent;
  number /= extent;
  return index;
}

HR_INLINE u32 position_of(const Arguments& args, const Extent& extent, u32 number) {
  u32 position = 0;
  HR_UNROLLED
  for (int axis = LAST; axis >= 0; --axis)
    position += next_index(number, extent.along[axis]) * u32(args.given.pitch[axis]);
  return position;
}

template <class T, class Work>
HR_INLINE void load_patch(const Arguments& args, const Patch& patch, HR_GLOBAL Work* to) {
  for (u32 i = thread_index(); i < patch.padded.count; i += block_threads()) {
    u32 number = i;
    u32 position = 0;
    i64 offset = 0;
    bool is_inside = true;
    HR_UNROLLED
    for (int axis = LAST; axis >= 0; --axis) {
      const u32 own = next_index(number, patch.padded.along[axis]);
      const i64 index = folded_index(patch.corner[axis] + own - args.given.before[axis],
                                     args.given.length[axis], int(args.given.mode));
      position += own * u32(args.given.pitch[axis]);
      offset += index * args.tile.strides[0][axis];
      is_inside = is_inside && index >= 0;
    }
    if (is_inside) {
      to[position] = Work(*element_at<T>(args.addresses[0], offset));
    } else if constexpr (is_float<Work>) {
      to[position] = bits_as<f64>(args.given.outside);
    } else {
      to[position] = Work(args.given.outside);
    }
  }
  sync_block();
}

template <class T, class Work>
HR_INLINE void store_patch(const Arguments& args, const Patch& patch, HR_GLOBAL const Work* from) {
  sync_block();
  for (u32 i = thread_index(); i < patch.results.count; i += block_threads()) {
    u32 number = i;
    u32 position = 0;
    i64 offset = 0;
    HR_UNROLLED
    for (int axis = LAST; axis >= 0; --axis) {
      const u32 own = next_index(number, patch.results.along[axis]);
      position += own * u32(args.given.pitch[axis]);
      offset += (patch.corner[axis] + own) * args.tile.strides[OUTPUT][axis];
    }
    *element_at<T>(args.addresses[OUTPUT], offset) = T(from[position]);
  }
  sync_block();
}

/// The part of the block's workspace that follows so many bytes for each position.
template <class T>
HR_INLINE HR_GLOBAL T* work_after(const Arguments& args, i64 bytes) {
  return element_at<T>(
      block_workspace(args.addresses[WORKSPACE], args.tile) + bytes * args.given.room, 0);
}
