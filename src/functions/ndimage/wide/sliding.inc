// A rank of any footprint. The block sorts the patch once. A thread then slides a window along a
// stretch of results, with a cursor in that order which knows how many of the window lie below it.
// A step changes only the taps at the window's two ends, and moves the cursor little.
//
// The second input has the positions of the taps that have just left a window, those that have just
// entered it, and a bit for each position of its span, which is set for a tap.

/// Equal keys are scattered by a hash, so that those of one window never lie far apart.
template <class Key>
HR_INLINE bool sorts_before(Key a, u32 a_position, Key b, u32 b_position) {
  static_assert(is_int<Key>);
  return a == b ? a_position * 0x9e3779b1U < b_position * 0x9e3779b1U : a < b;
}

/// Makes the entries from `first` to `end` of the merger of two runs, which start at 0 and
/// `middle`.
template <class Key>
HR_INLINE void merge_part(HR_GLOBAL const Key* keys, HR_GLOBAL const u32* from, u32 middle,
                          u32 count, HR_GLOBAL u32* to, u32 first, u32 end) {
  // Unsigned, this would become a saturating subtraction, which Oclgrind lacks.
  u32 i = u32(greater(i32(first + middle) - i32(count), 0));
  for (u32 most = lesser(first, middle); i < most;) {
    const u32 tried = (i + most) / 2;
    const u32 a = from[tried];
    const u32 b = from[middle + first - 1 - tried];
    const bool is_beyond = sorts_before<Key>(keys[b], b, keys[a], a);
    most = is_beyond ? tried : most;
    i = is_beyond ? i : tried + 1;
  }
  u32 j = middle + first - i;
  u32 a = from[lesser(i, count - 1)];
  u32 b = from[lesser(j, count - 1)];
  Key a_key = keys[a];
  Key b_key = keys[b];
  for (u32 k = first; k < end; ++k) {
    const bool takes_b = i == middle || (j < count && sorts_before<Key>(b_key, b, a_key, a));
    to[k] = takes_b ? b : a;
    const u32 next = from[lesser(takes_b ? ++j : ++i, count - 1)];
    const Key next_key = keys[next];
    a = takes_b ? a : next;
    a_key = takes_b ? a_key : next_key;
    b = takes_b ? next : b;
    b_key = takes_b ? next_key : b_key;
  }
}

struct Order {
  HR_GLOBAL u32* positions;  ///< By rising key.
  HR_GLOBAL u32* places;     ///< In that list, of each position.
  u32 count;
};

template <class Key>
HR_INLINE Order sorted_patch(const Arguments& args, const Patch& patch, HR_GLOBAL const Key* keys) {
  HR_GLOBAL u32* from = work_after<u32>(args, 2 * sizeof(Key));
  HR_GLOBAL u32* to = work_after<u32>(args, 2 * sizeof(Key) + 4);
  const u32 count = patch.padded.count;
  for (u32 i = thread_index(); i < count; i += block_threads())
    from[i] = position_of(args, patch.padded, i);
  sync_block();
  const u32 end = share_start(i32(count), thread_index() + 1);
  for (u32 run = 1; run < count; run *= 2) {
    for (u32 first = share_start(i32(count), thread_index()); first < end;) {
      const u32 start = first & ~(2 * run - 1);
      const u32 both = lesser(2 * run, count - start);
      const u32 stop = lesser(end, start + both);
      merge_part<Key>(keys, &from[start], lesser(run, both), both, &to[start], first - start,
                      stop - start);
      first = stop;
    }
    sync_block();
    HR_GLOBAL u32* merged = to;
    to = from;
    from = merged;
  }
  for (u32 i = thread_index(); i < count; i += block_threads()) to[from[i]] = i;
  sync_block();
  return {from, to, count};
}

struct Cursor {
  u32 window;  ///< Its position.
  u32 place;
  u32 below;
};

/// 1 if the window holds the element at this place of the order, and else 0.
HR_INLINE u32 held(const Arguments& args, const Order& order, u32 window, u32 place) {
  const u32 at = order.positions[place] - window;
  if (at >= u32(args.given.span)) return 0;
  return *element_at<u32>(args.addresses[1], 2 * args.given.exposed + at / 32) >> at % 32 & 1;
}

/// Comes near the rank from the start of the order, in strides whose loads overlap.
HR_INLINE Cursor first_cursor(const Arguments& args, const Order& order, u32 window) {
  constexpr u32 stride = 16;
  Cursor cursor = {window, 0, 0};
  for (; cursor.place + stride < order.count && cursor.below < args.given.rank;
       cursor.place += stride) {
    HR_UNROLLED
    for (u32 i = 0; i < stride; ++i) cursor.below += held(args, order, window, cursor.place + i);
  }
  return cursor;
}

HR_INLINE void slide(const Arguments& args, const Order& order, Cursor& cursor) {
  HR_GLOBAL const u32* leaving = element_at<u32>(args.addresses[1], 0);
  HR_GLOBAL const u32* entering = element_at<u32>(args.addresses[1], args.given.exposed);
  const u32 next = cursor.window + u32(args.given.step);
  for (u32 i = 0; i < args.given.exposed; ++i) {
    cursor.below += u32(order.places[next + entering[i]] < cursor.place) -
                    u32(order.places[cursor.window + leaving[i]] < cursor.place);
  }
  cursor.window = next;
}

HR_INLINE void move_to_rank(const Arguments& args, const Order& order, Cursor& cursor) {
  while (cursor.below > args.given.rank)
    cursor.below -= held(args, order, cursor.window, --cursor.place);
  for (;; ++cursor.place) {
    const u32 one = held(args, order, cursor.window, cursor.place);
    if (cursor.below + one > args.given.rank) return;
    cursor.below += one;
  }
}

template <class Key>
HR_INLINE void sliding(const Arguments& args, HR_LOCAL u64*) {
  HR_GLOBAL Key* keys = work_after<Key>(args, 0);
  HR_GLOBAL Key* results = work_after<Key>(args, sizeof(Key));
  for (i64 job = block_index(); job < args.tile.jobs; job += block_count()) {
    const Patch patch = patch_at(args, job);
    load_patch<Key, Key>(args, patch, keys);
    const Order order = sorted_patch<Key>(args, patch, keys);
    const u32 end = share_start(i32(patch.results.count), thread_index() + 1);
    for (u32 i = share_start(i32(patch.results.count), thread_index()); i < end;) {
      const u32 line = position_of(args, patch.lines, i / patch.length);
      Cursor cursor = first_cursor(args, order, line + i % patch.length * u32(args.given.step));
      for (const u32 stop = lesser(end, (i / patch.length + 1) * patch.length); i < stop;) {
        move_to_rank(args, order, cursor);
        results[cursor.window] = keys[order.positions[cursor.place]];
        if (++i < stop) slide(args, order, cursor);
      }
    }
    store_patch<Key, Key>(args, patch, results);
  }
}
