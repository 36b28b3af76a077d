// The device code that every fused kernel shares. Generated text before it defines RANK, OPERANDS
// and CONSTANTS, and text after it defines one Work for each set of reduced axes.
//
// A launch has `kept` results, each of `reduced` elements; elementwise work is the case of one.
// `lanes` threads of a block share a result, and gridDim.y blocks share it in turn. Lanes merge in
// a tree in shared memory. Blocks leave their states in the workspace, for `gather` to merge by the
// same tree. Nothing is atomic, so the order, and with it every bit, depends on the launch alone.

/// The host fills this word by word: see fused.cpp. Axes are listed from the innermost.
struct Arguments {
  i64 kept;
  i64 reduced;
  i64 lanes;
  i64 splits;
  i64 planes;
  char* workspace;
  volatile u32*
      alarm;  ///< In the host's memory. A check that fails leaves its number there, from 1.
  i64 rank;
  struct {
    i64 extent;
    i64 is_reduced;
  } axes[RANK];
  struct {
    i64 origin;  ///< The address of the tile's first element, or the first value of an index.
    i64 fresh_states;
    i64 across;
    i64 strides[RANK];
  } operands[OPERANDS];
  u64 constants[CONSTANTS][2];
};

/// The position of one element in the tile.
struct Place {
  u32 index[RANK];

  HR_INLINE Place(const Arguments& args, u32 kept, u32 reduced) {
#pragma unroll
    for (int axis = 0; axis < RANK; ++axis) {
      const bool is_reduced = args.axes[axis].is_reduced != 0;
      const u32 flat = is_reduced ? reduced : kept;
      const u32 rest = axis + 1 < args.rank ? flat / u32(args.axes[axis].extent) : 0;
      index[axis] = flat - rest * u32(args.axes[axis].extent);
      reduced = is_reduced ? rest : reduced;
      kept = is_reduced ? kept : rest;
    }
  }

  HR_INLINE i64 offset(const Arguments& args, int operand) const {
    i64 sum = 0;
#pragma unroll
    for (int axis = 0; axis < RANK; ++axis)
      sum += index[axis] * args.operands[operand].strides[axis];
    return sum;
  }

  HR_INLINE i64 number(const Arguments& args, int operand) const {
    return args.operands[operand].origin + offset(args, operand);
  }

  template <class T>
  HR_INLINE T& element(const Arguments& args, int operand) const {
    return reinterpret_cast<T*>(args.operands[operand].origin)[offset(args, operand)];
  }
  template <class T>
  HR_INLINE T gather(const Arguments& args, int operand, i64 along) const {
    return (&element<T>(args, operand))[along * args.operands[operand].across];
  }
};

/// How many of an operand's keys are below this one, or with `Right`, not above it.
template <bool Right, class T>
HR_INLINE i64 search(const Arguments& args, int operand, T key) {
  const auto* sorted = reinterpret_cast<const T*>(args.operands[operand].origin);
  i64 below = 0;
  for (i64 left = args.operands[operand].across; left > 0; left /= 2) {
    const T probe = sorted[below + (left - 1) / 2];
    if (Right ? probe <= key : probe < key) below += (left + 1) / 2;
  }
  return below;
}

template <class T>
HR_INLINE T constant(const Arguments& args, int number) {
  T value;
  memcpy(&value, args.constants[number], sizeof value);
  return value;
}

/// One reduction's state in one thread. Its part of the workspace starts `Offset` bytes in.
template <class R, int Operand, i64 Offset>
struct Fold {
  using State = typename R::State;
  State state = R::init();

  template <class T>
  HR_INLINE void update(T value, i64 position) {
    R::update(state, value, position);
  }

  static HR_INLINE State& left_by(const Arguments& args, u64 split, u64 result) {
    return reinterpret_cast<State*>(args.workspace + Offset)[split * args.kept + result];
  }

  HR_INLINE void gather(const Arguments& args, u64 split, u64 result) {
    R::merge(state, left_by(args, split, result));
  }

  /// Every thread of the block calls this. Lanes of one result are `apart` threads apart.
  HR_INLINE void deliver(const Arguments& args, u64 result, u32 lane, u32 apart) {
    extern __shared__ u64 memory[];
    auto* shared = reinterpret_cast<State*>(memory);
    for (u32 half = u32(args.lanes) / 2; half > 0; half /= 2) {
      if (lane >= half && lane < 2 * half) shared[threadIdx.x] = state;
      __syncthreads();
      if (lane < half) R::merge(state, shared[threadIdx.x + half * apart]);
    }
    if (args.lanes > 1) __syncthreads();
    if (lane != 0 || result >= args.kept) return;
    if (gridDim.y > 1) {
      left_by(args, blockIdx.y, result) = state;
    } else {
      R::merge(Place(args, u32(result), 0).element<State>(args, Operand), state);
    }
  }

  HR_INLINE void reset(const Arguments& args) {
    auto* states = reinterpret_cast<State*>(args.operands[Operand].origin);
    for (u64 i = thread_number(); i < u64(args.operands[Operand].fresh_states);
         i += thread_count()) {
      states[i] = state;
    }
  }
};

/// Calls `step(work, result, i)` for each result and each i below `count`, and delivers the states.
/// Neighbouring threads take neighbouring elements of the innermost axis, whichever kind it is.
template <class Work, class Step>
HR_INLINE void sweep(const Arguments& args, u64 count, Step step) {
  const u32 lanes = u32(args.lanes);
  const u32 results = blockDim.x / lanes;
  const bool lanes_adjacent = args.axes[0].is_reduced != 0;
  const u32 lane = lanes_adjacent ? threadIdx.x % lanes : threadIdx.x / results;
  const u32 slot = lanes_adjacent ? threadIdx.x / lanes : threadIdx.x % results;
  for (u64 first = u64(blockIdx.x) * results; first < args.kept;
       first += u64(gridDim.x) * results) {
    const u64 result = first + slot;
    Work work;
    if (result < args.kept) {
      for (u64 i = u64(blockIdx.y) * lanes + lane; i < count; i += u64(gridDim.y) * lanes)
        step(work, result, i);
    }
    work.each([&](auto& fold) { fold.deliver(args, result, lane, lanes_adjacent ? 1 : results); });
  }
}

#define HR_ENTRY_POINTS(Work)                                               \
  extern "C" __global__ void Work##_run(const Arguments args) {             \
    sweep<Work>(args, args.reduced, [&](Work& work, u64 result, u64 i) {    \
      work.element(args, Place(args, u32(result), u32(i)));                 \
    });                                                                     \
  }                                                                         \
  extern "C" __global__ void Work##_gather(const Arguments args) {          \
    sweep<Work>(args, args.splits, [&](Work& work, u64 result, u64 split) { \
      work.each([&](auto& fold) { fold.gather(args, split, result); });     \
    });                                                                     \
  }                                                                         \
  extern "C" __global__ void Work##_reset(const Arguments args) {           \
    Work().each([&](auto& fold) { fold.reset(args); });                     \
  }
