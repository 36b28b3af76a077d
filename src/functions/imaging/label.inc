// The connected components within one cell of a mask, which a block takes by itself. A cell reaches
// one element into the next along each axis, so any two neighbours lie together in some cell.
//
// Rows are packed into words of bits. Their runs are numbered in C order and united, so the first
// run of a component is its root, and components are numbered as they first appear.
//
// The inputs are the mask, and for `relabel` a table and where each cell's part of that starts.

constexpr int MASK_AXES = 5;
constexpr int ROW_AXIS = 4;

/// A cell's record starts with these words. Then come the place in the cell of each component's
/// first element, and the lists of the faces, two for each axis. Each of those has the component of
/// every run on the face, so it pairs off with that of the next cell's opposite face.
constexpr int NEEDED_WORDS = 0;
constexpr int COMPONENTS = 1;
constexpr int FACE_LENGTHS = 2;
constexpr int HEADER_WORDS = 12;

struct Settings {
  i64 length[MASK_AXES];
  i64 cell[MASK_AXES];
  u64 links[2];    ///< A bit for each neighbour in an earlier row, by its place in the structure.
  i64 joins_rows;  ///< Whether neighbours within a row are connected.
  i64 most_words;
  i64 most_runs;
  i64 capacity;  ///< Of a record.
};

struct Arguments {
  i64 addresses[5];
  Tile tile;
  Settings given;
};

struct Cell {
  i64 position[MASK_AXES];
  i32 size[MASK_AXES];
  i32 rows;
  i32 row_words;
  bool joins_rows;
  HR_GLOBAL u64* bits;
  HR_GLOBAL u32* runs_before;  ///< Each word.
  HR_GLOBAL u32* parent;       ///< Of each run.
  HR_GLOBAL u32* component;    ///< Of each run, from 1.
  u32 components;
};

struct Row {
  i32 index[ROW_AXIS];
};

HR_INLINE Row row_in(const Cell& cell, i32 number) {
  Row row;
  HR_UNROLLED
  for (int axis = ROW_AXIS - 1; axis >= 0; --axis) {
    row.index[axis] = cell.size[axis] == 1 ? 0 : number % cell.size[axis];
    if (cell.size[axis] > 1) number /= cell.size[axis];
  }
  return row;
}

HR_INLINE i64 offset_of_row(const Arguments& args, int operand, const Cell& cell, Row row) {
  i64 offset = cell.position[ROW_AXIS] * args.given.cell[ROW_AXIS];
  HR_UNROLLED
  for (int axis = 0; axis < ROW_AXIS; ++axis)
    offset += (cell.position[axis] * args.given.cell[axis] + row.index[axis]) *
              args.tile.strides[operand][axis + 1];
  return offset;
}

HR_INLINE u64 packed_bits(HR_GLOBAL const u8* flags, i32 count) {
  u64 word = 0;
  i32 done = 0;
  for (; done + 8 <= count; done += 8) {
    HR_GLOBAL const u8* at = &flags[done];
    const u64 eight = u64(at[0]) | u64(at[1]) << 8 | u64(at[2]) << 16 | u64(at[3]) << 24 |
                      u64(at[4]) << 32 | u64(at[5]) << 40 | u64(at[6]) << 48 | u64(at[7]) << 56;
    word |= eight * 0x0102040810204080ULL >> 56 << done;
  }
  for (; done < count; ++done) word |= u64(flags[done]) << done;
  return word;
}

HR_INLINE i32 lowest_bit(u64 word) { return i32(count_bits(~word & (word - 1))); }

/// A word of a row, moved so that each bit stands for the element `step` further on.
HR_INLINE u64 moved_bits(const Cell& cell, i32 row, i32 word, i32 step) {
  HR_GLOBAL const u64* at = &cell.bits[row * cell.row_words + word];
  if (step < 0) return at[0] << 1 | (word > 0 ? at[-1] >> 63 : 0);
  if (step > 0) return at[0] >> 1 | (word + 1 < cell.row_words ? at[1] << 63 : 0);
  return at[0];
}

HR_INLINE u64 run_starts(const Cell& cell, i32 row, i32 word) {
  const u64 bits = moved_bits(cell, row, word, 0);
  return cell.joins_rows ? bits & ~moved_bits(cell, row, word, -1) : bits;
}

/// Of an element that is set.
HR_INLINE u32 run_at(const Cell& cell, i32 row, i32 x) {
  return cell.runs_before[row * cell.row_words + (x >> 6)] +
         count_bits(run_starts(cell, row, x >> 6) << (63 - (x & 63))) - 1;
}

/// Parents only ever fall, so other threads may do the same meanwhile.
HR_INLINE u32 root_of(HR_GLOBAL u32* parent, u32 run) {
  for (u32 above = read_atomically(&parent[run]); above != run;) {
    const u32 further = read_atomically(&parent[above]);
    if (further != above) lower_atomically(&parent[run], further);
    run = above;
    above = further;
  }
  return run;
}

HR_INLINE void unite_runs(HR_GLOBAL u32* parent, u32 a, u32 b) {
  while (true) {
    a = root_of(parent, a);
    b = root_of(parent, b);
    if (a == b) return;
    const u32 low = lesser(a, b);
    const u32 high = greater(a, b);
    a = lower_atomically(&parent[high], low);
    if (a == high) return;
    b = low;
  }
}

HR_INLINE void link_row(const Arguments& args, const Cell& cell, i32 number) {
  const Row row = row_in(cell, number);
  u64 links[2] = {args.given.links[0], args.given.links[1]};
  while ((links[0] | links[1]) != 0) {
    const int half_taken = links[0] != 0 ? 0 : 1;
    i32 place = 64 * half_taken + lowest_bit(links[half_taken]);
    links[half_taken] &= links[half_taken] - 1;
    i32 step[MASK_AXES];
    HR_UNROLLED
    for (int axis = ROW_AXIS; axis >= 0; --axis) {
      step[axis] = place % 3 - 1;
      place /= 3;
    }
    i32 other = 0;
    bool exists = true;
    HR_UNROLLED
    for (int axis = 0; axis < ROW_AXIS; ++axis) {
      exists = exists && u32(row.index[axis] + step[axis]) < u32(cell.size[axis]);
      other = other * cell.size[axis] + row.index[axis] + step[axis];
    }
    for (i32 word = 0; exists && word < cell.row_words; ++word) {
      u64 pairs = moved_bits(cell, number, word, 0) & moved_bits(cell, other, word, step[ROW_AXIS]);
      if (cell.joins_rows) pairs &= ~(pairs << 1);
      for (; pairs != 0; pairs &= pairs - 1) {
        const i32 x = 64 * word + lowest_bit(pairs);
        unite_runs(cell.parent, run_at(cell, number, x), run_at(cell, other, x + step[ROW_AXIS]));
      }
    }
  }
}

/// `cell` comes with its position.
HR_INLINE void find_components(const Arguments& args, Cell& cell, HR_LOCAL u64* memory) {
  cell.rows = 1;
  HR_UNROLLED
  for (int axis = 0; axis < MASK_AXES; ++axis) {
    const i64 rest = args.given.length[axis] - cell.position[axis] * args.given.cell[axis];
    cell.size[axis] = i32(lesser(args.given.cell[axis] + 1, rest));
    if (axis < ROW_AXIS) cell.rows *= cell.size[axis];
  }
  cell.row_words = (cell.size[ROW_AXIS] + 63) / 64;
  cell.joins_rows = args.given.joins_rows != 0;
  const i64 own = block_workspace(args.addresses[WORKSPACE], args.tile);
  cell.bits = element_at<u64>(own, 0);
  cell.runs_before = element_at<u32>(own, 2 * args.given.most_words);
  cell.parent = &cell.runs_before[args.given.most_words + 1];
  cell.component = &cell.parent[args.given.most_runs];

  sync_block();
  const i32 first_row = share_start(cell.rows, thread_index());
  const i32 end_row = share_start(cell.rows, thread_index() + 1);
  u32 runs = 0;
  for (i32 row = first_row; row < end_row; ++row) {
    HR_GLOBAL const u8* flags =
        element_at<u8>(args.addresses[0], offset_of_row(args, 0, cell, row_in(cell, row)));
    for (i32 word = 0; word < cell.row_words; ++word) {
      cell.bits[row * cell.row_words + word] =
          packed_bits(&flags[64 * word], lesser(64, cell.size[ROW_AXIS] - 64 * word));
      cell.runs_before[row * cell.row_words + word] = runs;
      runs += count_bits(run_starts(cell, row, word));
    }
  }
  const RunningSum all = running_sum(runs, memory);
  for (i32 i = first_row * cell.row_words; i < end_row * cell.row_words; ++i)
    cell.runs_before[i] += all.before;
  if (thread_index() == 0) cell.runs_before[cell.rows * cell.row_words] = all.total;
  for (u32 run = all.before; run < all.before + runs; ++run) cell.parent[run] = run;
  sync_block();
  for (i32 row = first_row; row < end_row; ++row) link_row(args, cell, row);
  sync_block();
  u32 roots = 0;
  for (u32 run = all.before; run < all.before + runs; ++run) roots += u32(cell.parent[run] == run);
  RunningSum numbers = running_sum(roots, memory);
  cell.components = numbers.total;
  for (u32 run = all.before; run < all.before + runs; ++run) {
    if (cell.parent[run] == run) cell.component[run] = ++numbers.before;
  }
  sync_block();
  for (u32 run = all.before; run < all.before + runs; ++run) {
    const u32 root = root_of(cell.parent, run);
    if (root != run) cell.component[run] = cell.component[root];
  }
  sync_block();
}

/// Lists the components on this thread's rows of a face, from word `at` on, as far as there is
/// room. Returns where that ends.
HR_INLINE u32 list_face(const Cell& cell, int axis, i32 index, HR_GLOBAL u32* record, u32 at,
                        u32 room) {
  i32 inner = 1;
  for (int other = axis + 1; other < ROW_AXIS; ++other) inner *= cell.size[other];
  const i32 count = axis == ROW_AXIS ? cell.rows : cell.rows / cell.size[axis];
  for (i32 i = share_start(count, thread_index()); i < share_start(count, thread_index() + 1);
       ++i) {
    const i32 row =
        axis == ROW_AXIS ? i : (i / inner * cell.size[axis] + index) * inner + i % inner;
    u32 run = cell.runs_before[row * cell.row_words];
    u32 end = cell.runs_before[(row + 1) * cell.row_words];
    if (axis == ROW_AXIS) {
      if ((moved_bits(cell, row, index >> 6, 0) >> (index & 63) & 1) == 0) continue;
      run = run_at(cell, row, index);
      end = run + 1;
    }
    for (; run < end; ++run, ++at) {
      if (at < room) record[at] = cell.component[run];
    }
  }
  return at;
}

/// The output has a record for each cell.
HR_INLINE void summarise(const Arguments& args, HR_LOCAL u64* memory) {
  const u32 room = u32(args.given.capacity);
  for (i64 job = block_index(); job < args.tile.jobs; job += block_count()) {
    const Stretch place = job_at(args.tile, job);
    Cell cell;
    HR_UNROLLED
    for (int axis = 0; axis < MASK_AXES; ++axis) cell.position[axis] = place.index[axis];
    find_components(args, cell, memory);
    HR_GLOBAL u32* record =
        element_at<u32>(args.addresses[OUTPUT], row_offset(args.tile, OUTPUT, place));
    for (i32 row = i32(thread_index()); row < cell.rows; row += i32(block_threads())) {
      u32 run = cell.runs_before[row * cell.row_words];
      for (i32 word = 0; word < cell.row_words; ++word) {
        for (u64 starts = run_starts(cell, row, word); starts != 0; starts &= starts - 1, ++run) {
          const u32 at = HEADER_WORDS + cell.component[run] - 1;
          if (cell.parent[run] == run && at < room)
            record[at] = u32(row * cell.size[ROW_AXIS] + 64 * word + lowest_bit(starts));
        }
      }
    }
    u32 used = HEADER_WORDS + cell.components;
    for (int face = 0; face < 2 * MASK_AXES; ++face) {
      const int axis = face / 2;
      const i32 index = face % 2 == 0 ? 0 : i32(args.given.cell[axis]);
      const bool is_shared = face % 2 == 0 ? cell.position[axis] > 0 : index < cell.size[axis];
      const RunningSum listed =
          running_sum(is_shared ? list_face(cell, axis, index, record, 0, 0) : 0, memory);
      if (is_shared) list_face(cell, axis, index, record, used + listed.before, room);
      if (thread_index() == 0) record[FACE_LENGTHS + face] = listed.total;
      used += listed.total;
    }
    for (u32 at = used + thread_index(); at < room; at += block_threads()) record[at] = 0;
    if (thread_index() == 0) {
      record[NEEDED_WORDS] = used;
      record[COMPONENTS] = cell.components;
    }
  }
}

/// For each cell in turn, the table has the value for the background, and then what each of its
/// components becomes.
template <class T>
HR_INLINE void relabel(const Arguments& args, HR_LOCAL u64* memory) {
  for (i64 job = block_index(); job < args.tile.jobs; job += block_count()) {
    const Stretch place = job_at(args.tile, job);
    Cell cell;
    i64 offset = 0;
    HR_UNROLLED
    for (int axis = 0; axis < MASK_AXES; ++axis) {
      cell.position[axis] = place.index[axis + 1] / args.given.cell[axis];
      offset += cell.position[axis] * args.tile.strides[2][axis + 1];
    }
    find_components(args, cell, memory);
    HR_GLOBAL const T* table =
        element_at<T>(args.addresses[1], *element_at<i64>(args.addresses[2], offset));
    const T background = table[0];
    const i32 width = lesser(cell.size[ROW_AXIS], i32(args.given.cell[ROW_AXIS]));
    for (i32 number = i32(thread_index()); number < cell.rows; number += i32(block_threads())) {
      const Row row = row_in(cell, number);
      bool is_own = true;
      HR_UNROLLED
      for (int axis = 0; axis < ROW_AXIS; ++axis)
        is_own = is_own && row.index[axis] < args.given.cell[axis];
      if (!is_own) continue;
      HR_GLOBAL T* to =
          element_at<T>(args.addresses[OUTPUT], offset_of_row(args, OUTPUT, cell, row));
      for (i32 x = 0; x < width; ++x) to[x] = background;
      for (i32 word = 0; 64 * word < width; ++word) {
        for (u64 bits = moved_bits(cell, number, word, 0); bits != 0;) {
          const i32 first = lowest_bit(bits);
          const i32 end = 64 * word + first + (cell.joins_rows ? lowest_bit(~(bits >> first)) : 1);
          const u32 component = cell.component[run_at(cell, number, 64 * word + first)];
          const T value = table[component];
          for (i32 x = 64 * word + first; x < lesser(end, width); ++x) to[x] = value;
          bits &= cell.joins_rows ? bits + (1ULL << first) : bits - 1;
        }
      }
    }
  }
}
