// The device code that every fused kernel shares. Generated text before it defines RANK, OPERANDS,
// CONSTANTS and SERIAL, and text after it defines one Work for each set of reduced axes.
//
// A launch has `kept` results, each of `reduced` elements; elementwise work is the case of one.
// `lanes` threads of a block share a result, and split_count() blocks share it in turn. Lanes merge
// in a tree in shared memory. Blocks leave their states in the workspace, for `gather` to merge by
// the same tree. Nothing is atomic, so the order, and with it every bit, depends on the launch
// alone.

struct Axis {
  i64 extent;
  i64 is_reduced;
};

struct Operand {
  i64 fresh_states;
  i64 across;
  i64 strides[RANK];
};

struct Constant {
  u64 words[2];
};

/// The host fills this word by word: see backends/gpu/fused.cpp. Axes are listed from the
/// innermost.
struct Arguments {
  /// Of each operand's first element in the tile, or the first value of an index. Then come that
  /// of the workspace, and that of the word where a check that fails leaves its number, from 1.
  i64 addresses[OPERANDS + 2];
  i64 kept;
  i64 reduced;
  i64 lanes;
  i64 splits;
  i64 planes;
  i64 rank;
  Axis axes[RANK];
  Operand operands[OPERANDS];
  Constant constants[CONSTANTS];
};

/// The position of one element in the tile.
struct Place {
  u32 index[RANK];
};

HR_INLINE Place place_of(const Arguments& args, u32 kept, u32 reduced) {
  Place place;
  HR_UNROLLED
  for (int axis = 0; axis < RANK; ++axis) {
    const bool is_reduced = args.axes[axis].is_reduced != 0;
    const u32 flat = is_reduced ? reduced : kept;
    const u32 rest = axis + 1 < args.rank ? flat / u32(args.axes[axis].extent) : 0;
    place.index[axis] = flat - rest * u32(args.axes[axis].extent);
    reduced = is_reduced ? rest : reduced;
    kept = is_reduced ? kept : rest;
  }
  return place;
}

HR_INLINE i64 offset_of(const Arguments& args, Place at, int operand) {
  i64 sum = 0;
  HR_UNROLLED
  for (int axis = 0; axis < RANK; ++axis)
    sum += at.index[axis] * args.operands[operand].strides[axis];
  return sum;
}

HR_INLINE i64 index_of(const Arguments& args, Place at, int operand) {
  return args.addresses[operand] + offset_of(args, at, operand);
}

template <class T>
HR_INLINE HR_GLOBAL T* element(const Arguments& args, Place at, int operand) {
  return &reinterpret_cast<HR_GLOBAL T*>(args.addresses[operand])[offset_of(args, at, operand)];
}

template <class T>
HR_INLINE T gathered(const Arguments& args, Place at, int operand, i64 along) {
  return element<T>(args, at, operand)[along * args.operands[operand].across];
}

/// How many of an operand's keys are below this one, or with `Right`, not above it.
template <bool Right, class T>
HR_INLINE i64 search(const Arguments& args, int operand, T key) {
  HR_GLOBAL const T* sorted = reinterpret_cast<HR_GLOBAL const T*>(args.addresses[operand]);
  i64 below = 0;
  for (i64 left = args.operands[operand].across; left > 0; left /= 2) {
    const T probe = sorted[below + (left - 1) / 2];
    if (Right ? probe <= key : probe < key) below += (left + 1) / 2;
  }
  return below;
}

HR_INLINE void raise_alarm(const Arguments& args, u32 check) {
  *reinterpret_cast<volatile HR_GLOBAL u32*>(args.addresses[OPERANDS + 1]) = check;
}

template <class R>
HR_INLINE void merge_into(HR_GLOBAL typename R::State* to, typename R::State other) {
  typename R::State state = *to;
  R::merge(state, other);
  *to = state;
}

/// One reduction, whose states are operand `Number`. Its part of the workspace starts `Offset`
/// bytes in.
template <class R, int Number, i64 Offset>
struct Fold : R {
  using State = typename R::State;

  static HR_INLINE HR_GLOBAL State* left_by(const Arguments& args, u64 split, u64 result) {
    const i64 start = args.addresses[OPERANDS] + Offset;
    return &reinterpret_cast<HR_GLOBAL State*>(start)[split * args.kept + result];
  }

  static HR_INLINE HR_LOCAL State* shared(HR_LOCAL u64* memory, u32 thread) {
    return &reinterpret_cast<HR_LOCAL State*>(memory)[thread];
  }

  static HR_INLINE void deliver(State state, const Arguments& args, u64 result) {
    if (split_count() > 1) {
      *left_by(args, split_index(), result) = state;
    } else {
      merge_into<R>(element<State>(args, place_of(args, u32(result), 0), Number), state);
    }
  }

  static HR_INLINE void reset(const Arguments& args) {
    HR_GLOBAL State* states = reinterpret_cast<HR_GLOBAL State*>(args.addresses[Number]);
    const u64 count = args.operands[Number].fresh_states;
    for (u64 i = thread_number(); i < count; i += thread_count()) states[i] = R::init();
  }
};

/// Leaves the states of a result's lanes, which are `apart` threads apart, with its first. Every
/// thread of the block calls this. The folds take turns in one loop, since a compiler for CPUs
/// takes far longer with each further barrier.
template <class Work>
HR_INLINE void merge_lanes(typename Work::States& states, HR_LOCAL u64* memory, u32 lanes, u32 lane,
                           u32 apart) {
  for (int fold = 0; lanes > 1 && fold < Work::folds; ++fold) {
    for (u32 half = lanes / 2; half > 0; half /= 2) {
      if (lane >= half && lane < 2 * half) Work::share(states, memory, fold);
      sync_block();
      if (lane < half) Work::absorb(states, memory, fold, thread_index() + half * apart);
    }
    sync_block();
  }
}

/// Takes in the elements of each result, or with `Gathers` the states that its splits have left,
/// and delivers the states. Neighbouring threads take neighbouring elements of the innermost axis,
/// whichever kind it is.
template <class Work, bool Gathers>
HR_INLINE void sweep(const Arguments& args, HR_LOCAL u64* memory) {
  const u64 count = Gathers ? args.splits : args.reduced;
  const u32 lanes = u32(args.lanes);
  const u32 results = block_threads() / lanes;
  const bool lanes_adjacent = args.axes[0].is_reduced != 0;
  const u32 lane = lanes_adjacent ? thread_index() % lanes : thread_index() / results;
  const u32 slot = lanes_adjacent ? thread_index() / lanes : thread_index() % results;
  const u64 share = SERIAL ? (u32(count) + split_count() - 1) / split_count() : lanes;
  const u64 start = split_index() * share + lane;
  const u64 end = SERIAL && start + share < count ? start + share : count;
  const u64 stride = SERIAL ? 1 : split_count() * share;
  for (u64 first = u64(block_index()) * results; first < u64(args.kept);
       first += u64(block_count()) * results) {
    const u64 result = first + slot;
    typename Work::States states;
    Work::init(states);
    for (u64 i = start; result < u64(args.kept) && i < end; i += stride) {
      if constexpr (Gathers) {
        Work::gather(states, args, i, result);
      } else {
        Work::take(states, args, place_of(args, u32(result), u32(i)));
      }
    }
    if constexpr (!SERIAL && Work::folds != 0)
      merge_lanes<Work>(states, memory, lanes, lane, lanes_adjacent ? 1 : results);
    if (lane == 0 && result < u64(args.kept)) Work::deliver(states, args, result);
  }
}
