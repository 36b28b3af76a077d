// Reductions by label, after fused_kernel.inc. A Work gives each element's value and label.
//
// A team of `lanes` threads takes one of the `splits` shares of one result's elements. Sums of
// integers go straight into the states, atomically. Any other order would change the bits, so there
// each split has states of its own in the workspace, which are then merged in order.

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

  static HR_INLINE HR_GLOBAL State* own(const Arguments& args, u64 split, u64 result) {
    const u64 number = split * args.planes * args.kept + result;
    return &reinterpret_cast<HR_GLOBAL State*>(args.addresses[OPERANDS])[number];
  }
  static HR_INLINE HR_GLOBAL State* shared_by_all(const Arguments& args, u64 result) {
    return element<State>(args, place_of(args, u32(result), 0), Work::operand);
  }

  /// The first lane with a label takes in the elements of the later ones. False for those. Every
  /// thread of the block calls this.
  static HR_INLINE bool leads(State& state, Item item, u32 lanes, HR_LOCAL u64* memory) {
    const u32 lane = thread_index() % lanes;
    HR_LOCAL Item* items = &reinterpret_cast<HR_LOCAL Item*>(memory)[thread_index() - lane];
    sync_lanes();
    items[lane] = item;
    sync_lanes();
    for (u32 other = 0; other < lanes; ++other) {
      if (items[other].label != item.label || other == lane) continue;
      if (other < lane || item.label < 0) return false;
      R::update(state, items[other].value, 0);
    }
    return true;
  }

  static HR_INLINE void add(HR_GLOBAL State* to, State state) {
    if constexpr (Work::counts) {
      add_atomically(reinterpret_cast<HR_GLOBAL u64*>(to), u64(state));
    } else {
      merge_into<R>(to, state);
    }
  }

  static HR_INLINE void run(const Arguments& args, HR_LOCAL u64* memory) {
    const u32 lanes = u32(args.lanes);
    const u64 teams = block_threads() / lanes;
    const u64 units = args.kept * args.splits;
    const u64 rounds = (args.reduced + args.splits * lanes - 1) / (args.splits * lanes);
    const bool apart = args.splits > 1 && !Work::counts;
    const i64 plane = apart ? args.kept : args.operands[Work::operand].across;
    for (u64 first = block_index() * teams; first < units; first += block_count() * teams) {
      const u64 unit = first + thread_index() / lanes;
      const u64 result = unit % args.kept;
      const u64 split = unit / args.kept;
      HR_GLOBAL State* states = apart ? own(args, split, result) : shared_by_all(args, result);
      for (u64 turn = 0; turn < rounds; ++turn) {
        const u64 row = SERIAL ? split * rounds + turn : turn * args.splits + split;
        const u64 i = row * lanes + thread_index() % lanes;
        Item item = {typename Work::Element{}, -1};
        if (unit < units && i < u64(args.reduced))
          item = Work::take(args, place_of(args, u32(result), u32(i)));
        if (u64(item.label) >= u64(args.planes)) item.label = -1;
        State state = R::init();
        R::update(state, item.value, 0);
        bool adds = item.label >= 0;
        if constexpr (!SERIAL) adds = leads(state, item, lanes, memory) && adds;
        if (adds) add(&states[item.label * plane], state);
      }
    }
  }

  static HR_INLINE void gather(const Arguments& args, HR_LOCAL u64*) {
    const i64 plane = args.operands[Work::operand].across;
    for (u64 i = thread_number(); i < u64(args.planes * args.kept); i += thread_count()) {
      HR_GLOBAL State* total = &shared_by_all(args, i % args.kept)[i / args.kept * plane];
      State state = *total;
      for (i64 split = 0; split < args.splits; ++split) R::merge(state, *own(args, split, i));
      *total = state;
    }
  }

  static HR_INLINE void reset(const Arguments& args, HR_LOCAL u64*) {
    Fold<R, Work::operand, 0>::reset(args);
    if (args.splits == 1 || Work::counts) return;
    const u64 count = args.splits * args.planes * args.kept;
    for (u64 i = thread_number(); i < count; i += thread_count()) *own(args, 0, i) = R::init();
  }
};
