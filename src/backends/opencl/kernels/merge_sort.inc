// Sorts the numbers[0] runs of numbers[2] keys in the first part of the workspace. It comes after
// sort_kernel.inc. Short stretches are sorted in shared memory, and then merged in pairs.

HR_INLINE bool is_below(Key a, Key b) {
  bool below = false;
  HR_UNROLLED
  for (int word = 0; word < KEY_WORDS; ++word)
    below = a.words[word] == b.words[word] ? below : a.words[word] < b.words[word];
  return below;
}

/// Batcher's bitonic network on each stretch of numbers[1] keys, a power of two. A block takes a
/// patch of numbers[3], as if each run were padded to whole stretches.
HR_INLINE void sort_stretches(const Arguments& args, HR_LOCAL u64* memory) {
  HR_LOCAL Key* patch = reinterpret_cast<HR_LOCAL Key*>(memory);
  HR_GLOBAL Key* keys = workspace<Key>(args, 0);
  const u32 stretch = u32(args.numbers[1]);
  const u32 size = u32(args.numbers[3]);
  const u64 run = args.numbers[2];
  const u64 padded = (run + stretch - 1) / stretch * stretch;
  const u64 all = args.numbers[0] * padded;
  for (u64 first = u64(block_index()) * size; first < all; first += u64(block_count()) * size) {
    for (u32 i = thread_index(); i < size; i += block_threads()) {
      const u64 at = first + i;
      const bool exists = at < all && at % padded < run;
      patch[i] = exists ? keys[at / padded * run + at % padded] : largest_key();
    }
    sync_block();
    for (u32 span = 2; span <= stretch; span *= 2) {
      for (u32 apart = span / 2; apart > 0; apart /= 2) {
        for (u32 i = thread_index(); i < size / 2; i += block_threads()) {
          const u32 low = 2 * i - (i & (apart - 1));
          const u32 high = 2 * apart == span ? low ^ (span - 1) : low + apart;
          const Key a = patch[low];
          const Key b = patch[high];
          if (!is_below(b, a)) continue;
          patch[low] = b;
          patch[high] = a;
        }
        sync_block();
      }
    }
    for (u32 i = thread_index(); i < size; i += block_threads()) {
      const u64 at = first + i;
      if (at < all && at % padded < run) keys[at / padded * run + at % padded] = patch[i];
    }
  }
}

/// Merges each two stretches of numbers[1] keys into the second part of the workspace. A thread
/// makes numbers[3] keys of the result, and bisects to find where they come from.
HR_INLINE void merge_stretches(const Arguments& args, HR_LOCAL u64*) {
  const u64 stretch = args.numbers[1];
  const u64 run = args.numbers[2];
  const u64 share = args.numbers[3];
  const u64 shares = (run + share - 1) / share;
  for (u64 n = thread_number(); n < args.numbers[0] * shares; n += thread_count()) {
    const u64 start = n % shares * share;
    const u64 before = start & (2 * stretch - 1);
    const u64 first = start - before;
    const u64 a_count = smaller(stretch, run - first);
    const u64 b_count = smaller(stretch, run - first - a_count);
    HR_GLOBAL const Key* a = &workspace<Key>(args, 0)[n / shares * run + first];
    HR_GLOBAL const Key* b = &a[a_count];
    u64 i = u64(larger(i64(before - b_count), i64(0)));
    for (u64 end = smaller(before, a_count); i < end;) {
      const u64 middle = (i + end) / 2;
      const bool is_beyond = is_below(b[before - 1 - middle], a[middle]);
      end = is_beyond ? middle : end;
      i = is_beyond ? i : middle + 1;
    }
    HR_GLOBAL Key* to = &workspace<Key>(args, 1)[n / shares * run + first];
    for (u64 k = before; k < smaller(before + share, a_count + b_count); ++k) {
      const bool from_b = i == a_count || (k - i < b_count && is_below(b[k - i], a[i]));
      to[k] = from_b ? b[k - i] : a[i];
      i += from_b ? 0 : 1;
    }
  }
}
