// Moves runs between their windows and the workspace, where CUB sorts them. It comes after
// window_kernel.inc, and generated text before it defines Key.
//
// numbers[0] runs from number numbers[1] on lie side by side at the address numbers[3]. Each has
// numbers[2] keys, of which those past the end of a line are the largest there are.

template <class Move>
HR_INLINE void each_key(const Arguments& args, Move move) {
  const u64 run = args.numbers[2];
  const u64 length = args.axes[RANK - 1].extent;
  const u64 runs_in_line = (length + run - 1) / run;
  for (u64 i = thread_number(); i < args.numbers[0] * run; i += thread_count()) {
    const u64 number = args.numbers[1] + i / run;
    const u64 along = number % runs_in_line * run + i % run;
    Point point(args, number / runs_in_line, RANK - 1);
    point.index[RANK - 1] += along;
    move(reinterpret_cast<Key*>(args.numbers[3])[i], point, along < length);
  }
}

/// It also lists, at the start of the workspace, where each run begins.
extern "C" __global__ void gather(const Arguments args) {
  each_key(args, [&](Key& key, const Point& point, bool exists) {
    for (auto& word : key.words) word = ~0U;
    if (exists) key = *point.in<const Key>(args, 0);
  });
  for (u64 i = thread_number(); i <= u64(args.numbers[0]); i += thread_count())
    reinterpret_cast<i32*>(args.workspace)[i] = i32(i * args.numbers[2]);
}

extern "C" __global__ void scatter(const Arguments args) {
  each_key(args, [&](const Key& key, const Point& point, bool exists) {
    if (exists) *point.in<Key>(args, 1) = key;
  });
}
