// Encodes a zlib stream, after zlib_format.inc. The result does not depend on timing.
//
// Each deflate block is a segment of the input, of which every lane has as many bytes as the
// longest match. The threads first link each place to an earlier one with the same hash. Each lane
// then takes the longest of a few matches, again and again. Its last may reach into the next lane,
// which drops what that covers. Last, the lanes count their tokens' bits, and write them in place.

constexpr u32 DEFLATING_LANES = 256;
constexpr u32 SEGMENT = DEFLATING_LANES * LONGEST_MATCH;
constexpr u32 HEADS = 8192;
/// The links go round in this many, which covers a segment and all that it can reach.
constexpr u32 LINKS = 1 << 17;
constexpr u32 LINKS_FOLLOWED = 3;
constexpr u32 SHORTEST_MATCH = 4;

/// The block's shared memory.
struct Deflater {
  u32 heads[HEADS];             ///< By hash: 1 more than the latest place, or 0.
  u32 stripe[DEFLATING_LANES];  ///< The four bytes from each of its places.
  // By symbol, with those of the header's code at the end:
  u32 counts[SYMBOLS + HEADER_SYMBOLS];
  u16 codes[SYMBOLS + HEADER_SYMBOLS];
  u8 lengths[SYMBOLS + HEADER_SYMBOLS];
  // While a code is made, by the order of the counts:
  u16 sorted[FIRST_DISTANCE];
  u32 tree[FIRST_DISTANCE];
  // By lane:
  u32 ends[DEFLATING_LANES];  ///< In the input.
  u16 first_tokens[DEFLATING_LANES];
  u16 end_tokens[DEFLATING_LANES];
  u32 bits[DEFLATING_LANES];

  u16 runs[SYMBOLS];  ///< The lengths as a header has them: 32 * repetitions + symbol.
  u32 run_count;
  u32 literal_count;
  u32 distance_count;
  u32 listed;       ///< How many lengths of the header's own code it has.
  u32 header_bits;  ///< 3 for the fixed code.
  Adler adler;
};

/// All threads have the same one, but for the checksum.
struct Deflation {
  const u32* from;
  u32 bytes;
  u32* to;
  u16* links;   ///< How far back each leads, or 0.
  u32* tokens;  ///< 65536 * length + a literal, or a distance less 1. A row has one of each lane.
  u32 first;    ///< Of the segment.
  u32 end;
  u32 lanes;
  u32 bit;
  Adler adler;
};

/// Of the workspace for a stream of so many bytes: the tokens, and after them the links.
HR_INLINE u32 token_bytes(u32 bytes) {
  return 4 * (LONGEST_MATCH + 1) * at_most(bytes / LONGEST_MATCH + 1, DEFLATING_LANES);
}

HR_INLINE u32 bytes_at(const Deflation& stream, u32 place) {
  return bits_at(stream.from, 8 * place);
}
HR_INLINE u32 head_of(u32 four_bytes) { return (four_bytes * 0x9E3779B1U >> 16) * HEADS >> 16; }

/// The places of a stripe are linked at once, so each first searches the stripe itself.
HR_INLINE void link_segment(Deflater& shared, Deflation& stream) {
  for (u32 stripe = stream.first; stripe < stream.end; stripe += DEFLATING_LANES) {
    const u32 count = at_most(stream.end - stripe, DEFLATING_LANES);
    for (u32 i = thread_index(); i < count; i += block_threads()) {
      shared.stripe[i] = bytes_at(stream, stripe + i);
      add_byte(stream.adler, shared.stripe[i] % 256, stream.bytes - stripe - i);
    }
    sync_block();
    for (u32 i = thread_index(); i < count; i += block_threads()) {
      const u32 four = shared.stripe[i];
      u32 head = shared.heads[head_of(four)];
      for (u32 other = 0; other < i; ++other) {
        if (shared.stripe[other] == four) head = stripe + other + 1;
      }
      const u32 distance = stripe + i + 1 - head;
      stream.links[(stripe + i) % LINKS] =
          u16(head != 0 && distance <= FARTHEST_MATCH ? distance : 0);
    }
    sync_block();
    for (u32 i = thread_index(); i < count; i += block_threads())
      raise_atomically(&shared.heads[head_of(shared.stripe[i])], stripe + i + 1);
  }
  sync_block();
}

struct Match {
  u32 length;
  u32 distance;
};

/// Makes the one at this distance the best, if it is longer.
HR_INLINE void try_match(const Deflation& stream, u32 place, u32 distance, u32 most, Match& best) {
  u32 length = 0;
  u32 differing = 0;
  for (; differing == 0 && length < most; length += 4)
    differing = bytes_at(stream, place + length) ^ bytes_at(stream, place + length - distance);
  if (differing != 0) length -= 4 - count_bits(~differing & (differing - 1)) / 8;
  length = at_most(length, most);
  if (length > best.length) best = {length, distance};
}

HR_INLINE u32& token_of(const Deflation& stream, u32 lane, u32 number) {
  return stream.tokens[number * stream.lanes + lane];
}
HR_INLINE u32 literal_at(const Deflation& stream, u32 place) {
  return 65536 + bytes_at(stream, place) % 256;
}

/// Its first token is left free, for `trim_lane`.
HR_INLINE void parse_lane(Deflater& shared, const Deflation& stream, u32 lane) {
  u32 place = stream.first + lane * LONGEST_MATCH;
  const u32 end = at_most(place + LONGEST_MATCH, stream.end);
  u32 count = 1;
  while (place < end) {
    const u32 most = at_most(stream.end - place, LONGEST_MATCH);
    Match best = {SHORTEST_MATCH - 1, 0};
    for (u32 i = 0, distance = 0; i < LINKS_FOLLOWED && best.length < most; ++i) {
      const u32 link = stream.links[(place - distance) % LINKS];
      distance += link;
      if (link == 0 || distance > FARTHEST_MATCH) break;
      try_match(stream, place, distance, most, best);
    }
    const u32 token =
        best.distance != 0 ? 65536 * best.length + best.distance - 1 : literal_at(stream, place);
    token_of(stream, lane, count++) = token;
    place += token / 65536;
  }
  shared.ends[lane] = place;
  shared.end_tokens[lane] = u16(count);
}

/// Drops what the lane before it has covered. What is left of a match may be too short for one.
HR_INLINE void trim_lane(Deflater& shared, const Deflation& stream, u32 lane) {
  const u32 start = lane > 0 ? shared.ends[lane - 1] : stream.first;
  u32 place = stream.first + lane * LONGEST_MATCH;
  u32 next = 1;
  while (place < start) place += token_of(stream, lane, next++) / 65536;
  if (place >= start + 3) {
    u32& match = token_of(stream, lane, --next);
    match = 65536 * (place - start) + match % 65536;
  } else {
    while (place > start) token_of(stream, lane, --next) = literal_at(stream, --place);
  }
  shared.first_tokens[lane] = u16(next);
}

/// A symbol, and the bits that follow its code.
struct Coded {
  u32 symbol;
  u32 extra;
  u32 extra_bits;
};

HR_INLINE Coded first_symbol(u32 token) {
  if (token / 65536 == 1) return {token % 65536, 0, 0};
  const u32 beyond = token / 65536 - 3;
  const u32 bits = beyond < 8 ? 0 : highest_bit(beyond) - 2;
  if (beyond == LONGEST_MATCH - 3) return {END_OF_BLOCK + 29, 0, 0};
  return {END_OF_BLOCK + 1 + 4 * bits + (beyond >> bits), low_bits(beyond, bits), bits};
}

HR_INLINE Coded distance_symbol(u32 token) {
  const u32 beyond = token % 65536;
  const u32 bits = beyond < 4 ? 0 : highest_bit(beyond) - 1;
  return {FIRST_DISTANCE + 2 * bits + (beyond >> bits), low_bits(beyond, bits), bits};
}

/// Calls `visit` with each of the lane's symbols. The last lane has the end of the block.
template <class Visit>
HR_INLINE void for_symbols(const Deflater& shared, const Deflation& stream, u32 lane, Visit visit) {
  for (u32 i = shared.first_tokens[lane]; i < shared.end_tokens[lane]; ++i) {
    const u32 token = token_of(stream, lane, i);
    visit(first_symbol(token));
    if (token / 65536 > 1) visit(distance_symbol(token));
  }
  if (lane + 1 == stream.lanes) visit(Coded{END_OF_BLOCK, 0, 0});
}

/// For one thread. From rising counts in `tree`, it counts the leaves of Huffman's tree at each
/// depth, in place, as Moffat and Katajainen do. Those that are too deep count as the deepest.
HR_INLINE void count_leaves(u32* tree, u32 used, u32 longest, u32* leaves) {
  for (u32 next = 0, leaf = 0, root = 0; next + 1 < used; ++next) {
    u32 weight = 0;
    for (u32 child = 0; child < 2; ++child) {
      if (leaf < used && (root == next || tree[leaf] <= tree[root])) {
        weight += tree[leaf++];
      } else {
        weight += tree[root];
        tree[root++] = next;
      }
    }
    tree[next] = weight;
  }
  // Each inner node turns one leaf into two that lie deeper.
  tree[used - 2] = 0;
  leaves[1] = 2;
  for (u32 node = used - 2; node-- > 0;) {
    u32 depth = at_most(tree[node] = tree[tree[node]] + 1, longest - 1);
    while (leaves[depth] == 0) --depth;
    --leaves[depth];
    leaves[depth + 1] += 2;
  }
}

/// Sets the lengths of so many symbols from the first, to make a complete code.
HR_INLINE void choose_lengths(Deflater& shared, u32 first, u32 count, u32 longest) {
  u32* counts = &shared.counts[first];
  sync_block();
  if (thread_index() == 0) {
    u32 used = 0;
    for (u32 i = 0; i < count; ++i) used += u32(counts[i] != 0);
    for (u32 i = 0; used < 2; ++i) {
      if (counts[i] == 0) used += ++counts[i];
    }
  }
  sync_block();
  for (u32 symbol = thread_index(); symbol < count; symbol += block_threads()) {
    u32 rank = 0;
    for (u32 i = 0; i < count; ++i)
      rank += u32(counts[i] * 512 + i < counts[symbol] * 512 + symbol);
    shared.sorted[rank] = u16(first + symbol);
    shared.tree[rank] = counts[symbol];
    shared.lengths[first + symbol] = 0;
  }
  sync_block();
  if (thread_index() == 0) {
    u32 rank = 0;
    while (shared.tree[rank] == 0) ++rank;
    u32 leaves[LONGEST_CODE + 1] = {};
    count_leaves(&shared.tree[rank], count - rank, longest, leaves);
    for (u32 length = longest; length > 0; --length) {
      for (u32 i = 0; i < leaves[length]; ++i) shared.lengths[shared.sorted[rank++]] = u8(length);
    }
  }
  sync_block();
}

/// The canonical ones, with their first bit lowest.
HR_INLINE void assign_codes(Deflater& shared, u32 first, u32 count) {
  for (u32 symbol = first + thread_index(); symbol < first + count; symbol += block_threads()) {
    const u32 length = shared.lengths[symbol];
    u32 code = 0;
    for (u32 i = first; i < first + count; ++i) {
      const u32 other = shared.lengths[i];
      if (other != 0 && other + u32(i >= symbol) <= length) code += 1U << (32 - other);
    }
    shared.codes[symbol] = u16(reversed_bits(code));
  }
}

/// For one thread.
HR_INLINE void list_runs(Deflater& shared) {
  u32 literals = FIRST_DISTANCE;
  u32 distances = SYMBOLS - FIRST_DISTANCE;
  while (shared.lengths[literals - 1] == 0) --literals;
  while (shared.lengths[FIRST_DISTANCE + distances - 1] == 0) --distances;
  const auto length_at = [&](u32 i) -> u32 {
    return shared.lengths[i < literals ? i : i - literals + FIRST_DISTANCE];
  };
  shared.run_count = 0;
  for (u32 i = 0; i < literals + distances;) {
    const u32 length = length_at(i);
    const u32 most = length == 0 ? 138 : i > 0 && length_at(i - 1) == length ? 6 : 1;
    u32 run = 1;
    while (run < most && i + run < literals + distances && length_at(i + run) == length) ++run;
    const u32 symbol = run < 3 ? length : length != 0 ? 16 : run < 11 ? 17 : 18;
    if (run < 3) run = 1;
    shared.runs[shared.run_count++] = u16(32 * (run - least_repeats(symbol)) + symbol);
    ++shared.counts[SYMBOLS + symbol];
    i += run;
  }
  shared.literal_count = literals;
  shared.distance_count = distances;
}

/// For one thread. It takes the fixed code where that is no longer, which bounds the size.
HR_INLINE void weigh_header(Deflater& shared) {
  shared.listed = HEADER_SYMBOLS;
  while (shared.listed > 4 && shared.lengths[SYMBOLS + header_symbol(shared.listed - 1)] == 0)
    --shared.listed;
  u32 bits = 17 + 3 * shared.listed;
  for (u32 i = 0; i < shared.run_count; ++i)
    bits += shared.lengths[SYMBOLS + shared.runs[i] % 32] + repeat_bits(shared.runs[i] % 32);
  u32 dynamic = bits;
  u32 fixed = 3;
  for (u32 i = 0; i < SYMBOLS; ++i) {
    dynamic += shared.counts[i] * shared.lengths[i];
    fixed += shared.counts[i] * fixed_code_length(i);
  }
  shared.header_bits = dynamic < fixed ? bits : 3;
  for (u32 i = 0; i < SYMBOLS && dynamic >= fixed; ++i)
    shared.lengths[i] = u8(fixed_code_length(i));
}

HR_INLINE void choose_codes(Deflater& shared) {
  choose_lengths(shared, 0, FIRST_DISTANCE, LONGEST_CODE);
  choose_lengths(shared, FIRST_DISTANCE, SYMBOLS - FIRST_DISTANCE, LONGEST_CODE);
  if (thread_index() == 0) list_runs(shared);
  choose_lengths(shared, SYMBOLS, HEADER_SYMBOLS, 7);
  if (thread_index() == 0) weigh_header(shared);
  sync_block();
  assign_codes(shared, 0, FIRST_DISTANCE);
  assign_codes(shared, FIRST_DISTANCE, SYMBOLS - FIRST_DISTANCE);
  assign_codes(shared, SYMBOLS, HEADER_SYMBOLS);
}

/// Adds bits to words that have been cleared. Other threads may add to its first and its last.
struct BitWriter {
  u32* word;
  u32 count;
  u64 pending;

  HR_INLINE BitWriter(u32* words, u32 bit) : word(&words[bit / 32]), count(bit % 32), pending(0) {}

  HR_INLINE void put(u32 bits, u32 length) {
    pending |= u64(bits) << count;
    count += length;
    if (count < 32) return;
    set_atomically(word++, u32(pending));
    pending >>= 32;
    count -= 32;
  }
  HR_INLINE void put(const Deflater& shared, const Coded& coded) {
    const u32 length = shared.lengths[coded.symbol];
    put(shared.codes[coded.symbol] | coded.extra << length, length + coded.extra_bits);
  }
  HR_INLINE void finish() const {
    if (count > 0) set_atomically(word, u32(pending));
  }
};

HR_INLINE void write_header(const Deflater& shared, const Deflation& stream) {
  BitWriter writer(stream.to, stream.bit);
  const bool is_dynamic = shared.header_bits > 3;
  writer.put(u32(stream.end == stream.bytes) | (is_dynamic ? 4 : 2), 3);
  if (is_dynamic) {
    writer.put(
        (shared.literal_count - 257) | (shared.distance_count - 1) << 5 | (shared.listed - 4) << 10,
        14);
    for (u32 i = 0; i < shared.listed; ++i)
      writer.put(shared.lengths[SYMBOLS + header_symbol(i)], 3);
    for (u32 i = 0; i < shared.run_count; ++i) {
      const u32 symbol = shared.runs[i] % 32;
      writer.put(shared, {SYMBOLS + symbol, shared.runs[i] / 32U, repeat_bits(symbol)});
    }
  }
  writer.finish();
}

/// Clears the words for so many more bits.
HR_INLINE void make_room(const Deflation& stream, u32 bits) {
  for (u32 word = (stream.bit + 31) / 32 + thread_index(); 32 * word < stream.bit + bits;
       word += block_threads())
    stream.to[word] = 0;
  sync_block();
}

HR_INLINE void deflate_segment(Deflater& shared, Deflation& stream) {
  for (u32 i = thread_index(); i < SYMBOLS + HEADER_SYMBOLS; i += block_threads())
    shared.counts[i] = 0;
  link_segment(shared, stream);
  for (u32 lane = thread_index(); lane < stream.lanes; lane += block_threads())
    parse_lane(shared, stream, lane);
  sync_block();
  for (u32 lane = thread_index(); lane < stream.lanes; lane += block_threads()) {
    trim_lane(shared, stream, lane);
    for_symbols(shared, stream, lane,
                [&](const Coded& coded) { count_atomically(&shared.counts[coded.symbol]); });
  }
  choose_codes(shared);
  for (u32 lane = thread_index(); lane < stream.lanes; lane += block_threads()) {
    u32 bits = 0;
    for_symbols(shared, stream, lane, [&](const Coded& coded) {
      bits += shared.lengths[coded.symbol] + coded.extra_bits;
    });
    shared.bits[lane] = bits;
  }
  sync_block();
  const u32 bits = shared.header_bits + sum_of(shared.bits, stream.lanes);
  make_room(stream, bits);
  if (thread_index() == 0) write_header(shared, stream);
  for (u32 lane = thread_index(); lane < stream.lanes; lane += block_threads()) {
    BitWriter writer(stream.to, stream.bit + shared.header_bits + sum_of(shared.bits, lane));
    for_symbols(shared, stream, lane, [&](const Coded& coded) { writer.put(shared, coded); });
    writer.finish();
  }
  sync_block();
  stream.bit += bits;
}

/// Of 1 to 2^24 bytes. It reads up to 8 beyond them, and all addresses are aligned. Returns the
/// size, which is at most 9 / 8 of theirs, and 1024.
HR_INLINE u32 deflate(Deflater& shared, const u8* from, u32 bytes, u8* to, u8* workspace) {
  Deflation stream = {reinterpret_cast<const u32*>(from),
                      bytes,
                      reinterpret_cast<u32*>(to),
                      reinterpret_cast<u16*>(workspace + token_bytes(bytes)),
                      reinterpret_cast<u32*>(workspace),
                      0,
                      0,
                      0,
                      16,
                      {0, 0}};
  for (u32 i = thread_index(); i < HEADS; i += block_threads()) shared.heads[i] = 0;
  if (thread_index() == 0) stream.to[0] = 0x0178;
  sync_block();
  for (; stream.end < bytes; stream.first = stream.end) {
    stream.end = at_most(stream.first + SEGMENT, bytes);
    stream.lanes = (stream.end - stream.first + LONGEST_MATCH - 1) / LONGEST_MATCH;
    deflate_segment(shared, stream);
  }
  const u32 checksum = checksum_of(stream.adler, shared.adler, bytes);
  const u32 size = (stream.bit + 7) / 8;
  for (u32 i = thread_index(); i < 4; i += block_threads())
    to[size + i] = u8(checksum >> (24 - 8 * i));
  return size + 4;
}
