// Encodes an LZ4 block with one warp. It takes the first match that it finds and extends it both
// ways, as the CPU's library does, so the sizes are alike. The result does not depend on timing.

constexpr u32 LZ4_HASH_BITS = 12;
constexpr u32 LZ4_REACH = 65535;

HR_INLINE u32 first_lane(u32 lanes) { return count_bits(~lanes & (lanes - 1)); }

/// The warp's shared memory.
struct Lz4Table {
  u32 places[1 << LZ4_HASH_BITS];  ///< The latest with each hash.
};

/// All lanes have the same one.
struct Lz4Encoder {
  const u8* from;
  u32 bytes;
  u8* to;
  u32 written;

  HR_INLINE u32 word(u32 at) const {
    return from[at] | from[at + 1] << 8 | from[at + 2] << 16 | u32(from[at + 3]) << 24;
  }

  /// In a long block, matches of only four bytes would hide better ones.
  HR_INLINE u32 hash(u32 at) const {
    const u64 fifth = bytes > LZ4_REACH ? from[at + 4] : 0;
    return u32((word(at) | fifth << 32) * 0x9E3779B185EBCA87 >> (64 - LZ4_HASH_BITS));
  }

  /// How many bytes are alike from two places on, in the direction `step`, up to `most`.
  HR_INLINE u32 alike(u32 at, u32 earlier, int step, u32 most) const {
    for (u32 count = 0;; count += block_threads()) {
      const u32 own = count + thread_index();
      const u32 apart = own * step;
      const u32 ends = lanes_where(own >= most || from[at + apart] != from[earlier + apart]);
      if (ends != 0) return count + first_lane(ends);
    }
  }

  HR_INLINE void put(u32 byte) {
    if (thread_index() == 0) to[written] = u8(byte);
    ++written;
  }

  /// What a token's four bits cannot hold of a length.
  HR_INLINE void put_rest(u32 length) {
    if (length < 15) return;
    const u32 full = (length - 15) / 255;
    for (u32 i = thread_index(); i < full; i += block_threads()) to[written + i] = 255;
    written += full;
    put((length - 15) % 255);
  }

  /// The literals from `first` to `end`, and then a match, unless its `distance` is 0.
  HR_INLINE void put_sequence(u32 first, u32 end, u32 distance, u32 length) {
    put(16 * at_most(end - first, 15) + at_most(length - 4, 15));
    put_rest(end - first);
    for (u32 i = thread_index(); i < end - first; i += block_threads())
      to[written + i] = from[first + i];
    written += end - first;
    if (distance == 0) return;
    put(distance % 256);
    put(distance / 256);
    put_rest(length - 4);
  }
};

/// `to` has room for 16 bytes and a 255th more than `bytes`. Returns how many it has written.
HR_INLINE u32 encode_lz4(Lz4Table& table, const u8* from, u32 bytes, u8* to) {
  const u32 lane = thread_index();
  for (u32 i = lane; i < 1 << LZ4_HASH_BITS; i += block_threads()) table.places[i] = 0;
  Lz4Encoder encoder = {from, bytes, to, 0};
  u32 literals = 0;
  // The last match starts at least 12 bytes before the end, and the last 5 are literals.
  for (u32 first = 1; first + 12 <= bytes;) {
    sync_block();
    const u32 at = at_most(first + lane, bytes - 12);
    const u32 hash = encoder.hash(at);
    const u32 before = lanes_with_same(hash) & ((1U << lane) - 1);
    const u32 earlier = before != 0 ? first + highest_bit(before) : table.places[hash];
    const u32 finders = lanes_where(at == first + lane && at - earlier <= LZ4_REACH &&
                                    encoder.word(at) == encoder.word(earlier));
    const u32 finder = finders != 0 ? first_lane(finders) : block_threads();
    sync_block();
    if (lane <= finder) raise_atomically(&table.places[hash], at);
    first += finder;
    if (finders == 0) continue;
    const u32 source = from_lane(earlier, finder);
    const u32 back = encoder.alike(first - 1, source - 1, -1, at_most(first - literals, source));
    const u32 length = 4 + encoder.alike(first + 4, source + 4, 1, bytes - 9 - first);
    encoder.put_sequence(literals, first - back, first - source, back + length);
    literals = first += length;
    if (lane == 0 && first + 12 <= bytes)
      raise_atomically(&table.places[encoder.hash(first - 2)], first - 2);
  }
  encoder.put_sequence(literals, bytes, 0, 4);
  return encoder.written;
}
