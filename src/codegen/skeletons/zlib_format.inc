// What inflate_kernel.inc and deflate_kernel.inc share of RFCs 1950 and 1951.
//
// In both, a block of any number of threads takes one stream. Its work is laid out in lanes, over
// which the threads loop, so one thread on a CPU gives the same result.

/// Lists by symbol have the literals, the end of a block and the lengths, and then the distances.
constexpr u32 END_OF_BLOCK = 256;
constexpr u32 FIRST_DISTANCE = 288;
constexpr u32 SYMBOLS = 320;
/// Of the code in which a header gives the lengths of the other two.
constexpr u32 HEADER_SYMBOLS = 19;
constexpr u32 LONGEST_CODE = 15;
constexpr u32 LONGEST_MATCH = 258;
constexpr u32 FARTHEST_MATCH = 32768;

HR_INLINE u32 at_most(u32 x, u32 limit) { return x < limit ? x : limit; }
HR_INLINE u32 low_bits(u32 x, u32 count) { return x & ((1U << count) - 1); }

/// The 32 bits from this one on.
HR_INLINE u32 bits_at(const u32* words, u32 bit) {
  return u32((u64(words[bit / 32 + 1]) << 32 | words[bit / 32]) >> bit % 32);
}

HR_INLINE u32 fixed_code_length(u32 symbol) {
  if (symbol >= FIRST_DISTANCE) return 5;
  return symbol < 144 || symbol >= 280 ? 8 : symbol < END_OF_BLOCK ? 9 : 7;
}

/// The symbol whose length comes at this place in a header: 16, 17, 18, 0, 8, 7, 9, 6, ...
HR_INLINE u32 header_symbol(u32 place) {
  if (place < 4) return place == 3 ? 0 : 16 + place;
  return place % 2 == 0 ? 6 + place / 2 : 9 - place / 2;
}

/// How many bits after one of those count a repetition, and from what number.
HR_INLINE u32 repeat_bits(u32 symbol) { return symbol < 16 ? 0 : symbol == 18 ? 7 : symbol - 14; }
HR_INLINE u32 least_repeats(u32 symbol) { return symbol < 16 ? 1 : symbol == 18 ? 11 : 3; }

/// How many bits follow the code of a length or distance, by its number among those of its kind.
HR_INLINE u32 extra_length_bits(u32 number) {
  return number < 8 || number == 28 ? 0 : number / 4 - 1;
}
HR_INLINE u32 extra_distance_bits(u32 number) { return number < 4 ? 0 : number / 2 - 1; }

/// A thread's part of an Adler-32 checksum, over any of the bytes, of which there are at most 2^24.
struct Adler {
  u64 sum;
  u64 weighted;
};

/// `left` counts this byte and all after it.
HR_INLINE void add_byte(Adler& adler, u32 byte, u32 left) {
  adler.sum += byte;
  adler.weighted += u64(byte) * left;
}

/// Every thread calls this with its part. `all` is in shared memory.
HR_INLINE u32 checksum_of(const Adler& own, Adler& all, u32 bytes) {
  if (thread_index() == 0) all = {1, bytes};
  sync_block();
  add_atomically(&all.sum, own.sum);
  add_atomically(&all.weighted, own.weighted);
  sync_block();
  return u32(all.weighted % 65521 << 16 | all.sum % 65521);
}

/// Of the first so many numbers.
HR_INLINE u32 sum_of(const u32* numbers, u32 count) {
  u32 sum = 0;
  for (u32 i = 0; i < count; ++i) sum += numbers[i];
  return sum;
}
