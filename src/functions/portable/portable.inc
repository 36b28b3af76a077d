// What the code of every portable kernel starts with: see portable.hpp.

/// Lists by axis are filled from the end, so that an array's last axis is always number LAST.
constexpr int AXES = 6;
constexpr int LAST = 5;
/// The operands before this one are the inputs.
constexpr int OUTPUT = 3;
/// What a kernel carries takes the place of its third input.
constexpr int STATE = 2;
constexpr int WORKSPACE = 4;

/// The part of the output that a launch computes.
struct Tile {
  i64 start[AXES];
  i64 extent[AXES];
  i64 strides[4][AXES];  ///< By the operand's own axes. That of the last is 1.
  i64 job_extent[AXES];  ///< What a thread, a team of threads or a block takes at once.
  i64 job_counts[AXES];
  i64 jobs;
  i64 lanes;        ///< How many threads make a team.
  i64 block_bytes;  ///< Of the workspace.
};

template <class T>
HR_INLINE T lesser(T a, T b) {
  static_assert(is_int<T> || is_float<T>);
  return a < b ? a : b;
}

template <class T>
HR_INLINE T greater(T a, T b) {
  static_assert(is_int<T> || is_float<T>);
  return a > b ? a : b;
}

/// Where a job starts, and where it ends along the last axis.
struct Stretch {
  i64 index[AXES];
  i64 end;
};

HR_INLINE i64 team_lanes(const Tile& tile) { return block_threads() == 1 ? 1 : tile.lanes; }
HR_INLINE i64 team_number(const Tile& tile) { return i64(thread_number()) / team_lanes(tile); }
HR_INLINE i64 team_count(const Tile& tile) { return i64(thread_count()) / team_lanes(tile); }

HR_INLINE Stretch job_at(const Tile& tile, i64 number) {
  Stretch at;
  HR_UNROLLED
  for (int axis = LAST; axis >= 0; --axis) {
    at.index[axis] = tile.start[axis];
    if (tile.job_counts[axis] == 1) continue;
    at.index[axis] += number % tile.job_counts[axis] * tile.job_extent[axis];
    number /= tile.job_counts[axis];
  }
  at.end = lesser(at.index[LAST] + tile.job_extent[LAST], tile.start[LAST] + tile.extent[LAST]);
  return at;
}

/// This thread's share of its team's job, which goes on in steps of `team_lanes`.
HR_INLINE Stretch stretch_at(const Tile& tile, i64 number) {
  Stretch at = job_at(tile, number);
  at.index[LAST] += thread_index() & (team_lanes(tile) - 1);
  return at;
}

/// Where the row lies in an operand that has the output's axes.
HR_INLINE i64 row_offset(const Tile& tile, int operand, const Stretch& at) {
  i64 offset = 0;
  HR_UNROLLED
  for (int axis = 0; axis < LAST; ++axis) offset += at.index[axis] * tile.strides[operand][axis];
  return offset;
}

/// For work on lines along an axis. `end` is how far the lines of this thread's share reach from
/// its first, which is just one line if they run along the last axis.
HR_INLINE Stretch line_job_at(const Tile& tile, i64 number, i64 along) {
  Stretch at = stretch_at(tile, number);
  at.end = along == LAST ? 1 : at.end - at.index[LAST];
  return at;
}

/// Where a job's first line starts in an operand, at index 0 along an axis.
HR_INLINE i64 line_offset(const Tile& tile, int operand, const Stretch& at, i64 along) {
  i64 offset = 0;
  HR_UNROLLED
  for (int axis = 0; axis < AXES; ++axis)
    offset += axis == along ? 0 : at.index[axis] * tile.strides[operand][axis];
  return offset;
}

/// An operand's element, by its offset from index 0, which its window need not hold.
template <class T>
HR_INLINE HR_GLOBAL T* element_at(i64 address, i64 offset) {
  return reinterpret_cast<HR_GLOBAL T*>(address + offset * i64(sizeof(T)));
}

/// The block's own part of the workspace.
HR_INLINE i64 block_workspace(i64 address, const Tile& tile) {
  return address + i64(block_index()) * tile.block_bytes;
}

/// Where a thread's share starts, if the block's threads take consecutive ones of so many things.
HR_INLINE i32 share_start(i32 count, u32 thread) {
  return i32(i64(count) * thread / block_threads());
}

struct RunningSum {
  u32 before;  ///< Of the threads before this one.
  u32 total;
};

/// Every thread of the block calls this. It takes a word of shared memory for each.
HR_INLINE RunningSum running_sum(u32 own, HR_LOCAL u64* memory) {
  HR_LOCAL u32* counts = reinterpret_cast<HR_LOCAL u32*>(memory);
  sync_block();
  counts[thread_index()] = own;
  sync_block();
  RunningSum sum = {0, 0};
  for (u32 thread = 0; thread < block_threads(); ++thread) {
    if (thread == thread_index()) sum.before = sum.total;
    sum.total += counts[thread];
  }
  sync_block();
  return sum;
}
