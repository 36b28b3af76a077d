// Reductions by label, after fused_kernel.inc. A Work gives each element's value and label.
//
// One thread, or the 32 `lanes` of a warp, takes every `splits`-th share of one result's elements.
// Sums of integers go straight into the states, atomically. Any other order would change the bits,
// so there each split has states of its own in the workspace, which are then merged in order.

template <class T>
struct Labelled {
  T value;
  i64 label;
};

template <class Work>
struct Groups {
  using R = typename Work::Reducer;
  using State = typename R::State;
  using Item = Labelled<typename Work::Element>;

  static HR_INLINE State* own(const Arguments& args, u64 split, u64 result) {
    return reinterpret_cast<State*>(args.workspace) + split * args.planes * args.kept + result;
  }
  static HR_INLINE State* shared_by_all(const Arguments& args, u64 result) {
    return &Place(args, u32(result), 0).element<State>(args, Work::operand);
  }

  /// The first lane with a label takes in the elements of the later ones. False for those.
  static HR_INLINE bool leads(Item item, State& state) {
    extern __shared__ u64 memory[];
    const u32 lane = threadIdx.x % 32;
    auto* items = reinterpret_cast<Item*>(memory) + (threadIdx.x - lane);
    __syncwarp();
    items[lane] = item;
    __syncwarp();
    for (u32 other = 0; other < 32; ++other) {
      if (items[other].label != item.label || other == lane) continue;
      if (other < lane || item.label < 0) return false;
      R::update(state, items[other].value, 0);
    }
    return true;
  }

  static HR_INLINE void run(const Arguments& args) {
    const u64 lanes = args.lanes;
    const bool apart = args.splits > 1 && !Work::counts;
    const i64 plane = apart ? args.kept : args.operands[Work::operand].across;
    for (u64 unit = thread_number() / lanes; unit < u64(args.kept * args.splits);
         unit += thread_count() / lanes) {
      const u64 result = unit % args.kept;
      const u64 split = unit / args.kept;
      State* states = apart ? own(args, split, result) : shared_by_all(args, result);
      for (u64 first = split * lanes; first < u64(args.reduced); first += args.splits * lanes) {
        const u64 i = first + threadIdx.x % lanes;
        Item item = i < u64(args.reduced) ? Work::element(args, Place(args, u32(result), u32(i)))
                                          : Item{{}, -1};
        if (u64(item.label) >= u64(args.planes)) item.label = -1;
        State state = R::init();
        R::update(state, item.value, 0);
        if ((lanes > 1 && !leads(item, state)) || item.label < 0) continue;
        if constexpr (Work::counts) {
          atomicAdd(reinterpret_cast<u64*>(states + item.label * plane), u64(state));
        } else {
          R::merge(states[item.label * plane], state);
        }
      }
    }
  }

  static HR_INLINE void gather(const Arguments& args) {
    for (u64 i = thread_number(); i < u64(args.planes * args.kept); i += thread_count()) {
      const u64 label = i / args.kept;
      State& state =
          shared_by_all(args, i % args.kept)[label * args.operands[Work::operand].across];
      for (i64 split = 0; split < args.splits; ++split) R::merge(state, *own(args, split, i));
    }
  }

  static HR_INLINE void reset(const Arguments& args) {
    const auto& operand = args.operands[Work::operand];
    for (u64 i = thread_number(); i < u64(operand.fresh_states); i += thread_count())
      reinterpret_cast<State*>(operand.origin)[i] = R::init();
    if (args.splits == 1 || Work::counts) return;
    for (u64 i = thread_number(); i < u64(args.splits * args.planes * args.kept);
         i += thread_count())
      *own(args, 0, i) = R::init();
  }
};

#define HR_GROUP_ENTRY_POINTS(Work)                                                              \
  extern "C" __global__ void Work##_run(const Arguments args) { Groups<Work>::run(args); }       \
  extern "C" __global__ void Work##_gather(const Arguments args) { Groups<Work>::gather(args); } \
  extern "C" __global__ void Work##_reset(const Arguments args) { Groups<Work>::reset(args); }
