// Selects from the members of groups, whose keys are the first input: (group, member, ...). A
// result takes `window` consecutive groups. The second input is the shares of the quantiles.
//
// The output is (group, 2 * shares + 1, ...): for each share the keys of the rank below and of the
// next one, and last how many members count: all but those with the largest key of all, which is
// that of NaN and of padding. A rank is found by halving the range of keys that it may have, which
// then shrinks to the keys that occur. That only reads, so lines go side by side.

struct Settings {
  i64 axis;  ///< Of the groups.
  i64 window;
  i64 members;
  i64 shares;
};

struct Arguments {
  i64 addresses[5];
  Tile tile;
  Settings given;
};

/// Of neighbouring lines: how many keys are not above a pivot, and the nearest on each side.
template <class Key>
struct Parting {
  Key pivot[VECTOR];
  Key count[VECTOR];
  Key below[VECTOR];
  Key above[VECTOR];
};

template <class Key>
HR_INLINE void part(Parting<Key>& parting, const Arguments& args, i64 first, i64 lines) {
  const Key most = ~Key(0);
  for (i64 x = 0; x < lines; ++x) {
    parting.count[x] = 0;
    parting.below[x] = 0;
    parting.above[x] = most;
  }
  for (i64 group = 0; group < args.given.window; ++group) {
    for (i64 member = 0; member < args.given.members; ++member) {
      HR_GLOBAL const Key* row = element_at<Key>(
          args.addresses[0], first + group * args.tile.strides[0][args.given.axis] +
                                 member * args.tile.strides[0][args.given.axis + 1]);
      for (i64 x = 0; x < lines; ++x) {
        const Key is_low = row[x] <= parting.pivot[x] ? most : Key(0);
        parting.count[x] -= is_low;
        parting.below[x] = greater(parting.below[x], Key(row[x] & is_low));
        parting.above[x] = lesser(parting.above[x], Key(row[x] | is_low));
      }
    }
  }
}

template <class Key>
HR_INLINE void select_ranks(const Arguments& args, HR_LOCAL u64*) {
  const i64 axis = args.given.axis + 1;
  const i64 step = args.tile.strides[OUTPUT][axis];
  for (i64 job = team_number(args.tile); job < args.tile.jobs; job += team_count(args.tile)) {
    const Stretch at = line_job_at(args.tile, job, axis);
    for (i64 first = 0; first < at.end; first += VECTOR * team_lanes(args.tile)) {
      const i64 lines = lesser(at.end - first, i64(VECTOR));
      const i64 from = line_offset(args.tile, 0, at, axis) + first;
      HR_GLOBAL Key* results =
          element_at<Key>(args.addresses[OUTPUT], line_offset(args.tile, OUTPUT, at, axis) + first);
      Parting<Key> parting;
      Key count[VECTOR];
      Key largest[VECTOR];
      for (i64 x = 0; x < lines; ++x) parting.pivot[x] = ~Key(0) - 1;
      part<Key>(parting, args, from, lines);
      for (i64 x = 0; x < lines; ++x) {
        count[x] = parting.count[x];
        largest[x] = parting.below[x];
        results[2 * args.given.shares * step + x] = count[x];
      }
      for (i64 share = 0; share < args.given.shares; ++share) {
        const f64 fraction = *element_at<f64>(args.addresses[1], share);
        // The key of the rank lies from `low` to `high`, and `next` is the least key above those.
        Key wanted[VECTOR];
        Key low[VECTOR];
        Key high[VECTOR];
        Key next[VECTOR];
        Key within[VECTOR];  // How many keys are not above `high`.
        for (i64 x = 0; x < lines; ++x) {
          wanted[x] = Key(f64(greater(count[x], Key(1)) - 1) * fraction) + 1;
          low[x] = 0;
          high[x] = largest[x];
          next[x] = largest[x];
          within[x] = count[x];
        }
        for (bool is_open = true; is_open;) {
          for (i64 x = 0; x < lines; ++x) parting.pivot[x] = low[x] + (high[x] - low[x]) / 2;
          part<Key>(parting, args, from, lines);
          Key open = 0;
          for (i64 x = 0; x < lines; ++x) {
            const bool is_settled = low[x] >= high[x] || within[x] == wanted[x];
            const bool falls = !is_settled && parting.count[x] >= wanted[x];
            const bool rises = !is_settled && !falls;
            high[x] = falls ? parting.below[x] : high[x];
            next[x] = falls ? parting.above[x] : next[x];
            within[x] = falls ? parting.count[x] : within[x];
            low[x] = rises ? parting.above[x] : low[x];
            open |= low[x] < high[x] && within[x] != wanted[x] ? Key(1) : Key(0);
          }
          is_open = open != 0;
        }
        for (i64 x = 0; x < lines; ++x) {
          results[2 * share * step + x] = high[x];
          results[(2 * share + 1) * step + x] = within[x] > wanted[x] ? high[x] : next[x];
        }
      }
    }
  }
}
