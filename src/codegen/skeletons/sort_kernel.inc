// Moves runs between their windows and the workspace, where they are sorted. It comes after
// window_kernel.inc, and generated text before it defines KEY_BYTES and KEY_WORDS.
//
// numbers[0] runs from number numbers[1] on lie side by side in the first part of the workspace.
// Each has numbers[2] keys, of which those past the end of a line are the largest there are.

/// Its words are listed from the lowest.
struct alignas(KEY_BYTES) Key {
  u32 words[KEY_WORDS];
};

HR_INLINE Key largest_key() {
  Key key;
  HR_UNROLLED
  for (int word = 0; word < KEY_WORDS; ++word) key.words[word] = ~0U;
  return key;
}

template <bool Gathers>
HR_INLINE void move_keys(const Arguments& args, HR_LOCAL u64*) {
  const u64 run = args.numbers[2];
  const u64 length = args.axes[RANK - 1].extent;
  const u64 runs_in_line = (length + run - 1) / run;
  HR_GLOBAL Key* keys = workspace<Key>(args, 0);
  for (u64 i = thread_number(); i < args.numbers[0] * run; i += thread_count()) {
    const u64 number = args.numbers[1] + i / run;
    const u64 along = number % runs_in_line * run + i % run;
    Point point = point_of(args, number / runs_in_line, RANK - 1);
    point.index[RANK - 1] += along;
    if constexpr (Gathers) {
      keys[i] = along < length ? *element<Key>(args, point, 0) : largest_key();
    } else {
      if (along < length) *element<Key>(args, point, 1) = keys[i];
    }
  }
}
