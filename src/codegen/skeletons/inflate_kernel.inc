// Decodes a deflate stream of any origin, after zlib_format.inc. Every access is within bounds and
// every loop ends, whatever the input. It takes only what zlib would, and not all of that: the CPU
// has the last word on a stream that it refuses.
//
// Where a token starts is known only from those before it. But a decoder that starts at a wrong bit
// soon falls into step. So each lane guesses that a token starts with its stretch of bits, and
// finds where that leads. It then starts again from where the lane before it has ended, until none
// has moved. By induction all are then right.
//
// The lanes next put a cell for each byte in shared memory: its value, or how far back that is. Any
// thread can follow those to a value, so matches are copied in parallel too.

constexpr u32 INFLATING_LANES = 128;
/// Codes of one length are in step from the start if that divides it. The odd number of words
/// spreads the lanes over the banks of shared memory.
constexpr u32 LANE_BITS = 480;
constexpr u32 WINDOW_WORDS = INFLATING_LANES * LANE_BITS / 32 + 4;
constexpr u32 CELLS = 8192;
/// A cell from this value on stands for a distance, from 1.
constexpr u32 FIRST_POINTER = 256;
/// So many bytes are written between two barriers.
constexpr u32 STRIPE = 256;
constexpr u32 NO_SYMBOL = 511;

/// A canonical Huffman code, with a table for the symbols of up to FAST bits.
template <u32 FAST, u32 COUNT>
struct Code {
  u16 table[1 << FAST];  ///< By the next bits: 16 * symbol + length, or 0 if that is longer.
  u16 sorted[COUNT];     ///< The symbols in the order of their codes.
  // By length:
  u32 counts[LONGEST_CODE + 1];
  u32 firsts[LONGEST_CODE + 1];  ///< In `sorted`.
  u32 limits[LONGEST_CODE + 1];  ///< The first code that is longer, padded to 15 bits.
};

/// Why a lane has not reached the end of its bits.
enum Stop : u8 { NOT_STOPPED, AT_END_OF_BLOCK, AT_WRONG_CODE };

/// The block's shared memory.
struct Inflater {
  u32 words[WINDOW_WORDS];  ///< Of the input. The bits below count from the first of these.
  u16 cells[CELLS];
  Code<11, FIRST_DISTANCE> literals;
  Code<8, 32> distances;
  Code<7, 32> header;
  u8 lengths[SYMBOLS];
  // By lane:
  u32 starts[INFLATING_LANES];
  u32 wanted_starts[INFLATING_LANES];
  u32 ends[INFLATING_LANES];
  u32 sizes[INFLATING_LANES];   ///< Of what it decodes to.
  u32 places[INFLATING_LANES];  ///< In the output, of the token at its start.
  Stop stops[INFLATING_LANES];

  u32 first_stopped;
  u32 first_moved;
  u32 header_end;
  u32 soundness;  ///< Any thread may lower it to 0.
  Adler adler;
};

/// All threads have the same one, but for the checksum.
struct Inflation {
  const u32* from;
  u32 stored_bytes;  ///< Without the checksum that follows them.
  u8* to;
  u32 bytes;
  u32 bit;
  u32 made;
  Adler adler;
};

/// As an entry of the table has it, among those of these lengths, or else 0.
template <class C>
HR_INLINE u32 search(const C& code, u32 bits, u32 shortest, u32 longest) {
  const u32 padded = reversed_bits(bits) >> (32 - LONGEST_CODE);
  for (u32 length = shortest; length <= longest; ++length) {
    if (padded >= code.limits[length]) continue;
    const u32 rank = (padded - code.limits[length - 1]) >> (LONGEST_CODE - length);
    return 16 * code.sorted[code.firsts[length] + rank] + length;
  }
  return 0;
}

template <u32 FAST, u32 COUNT>
HR_INLINE u32 next_symbol(const Code<FAST, COUNT>& code, u32 bits) {
  u32 entry = code.table[low_bits(bits, FAST)];
  if (entry == 0) entry = search(code, bits, FAST + 1, LONGEST_CODE);
  return entry != 0 ? entry : 16 * NO_SYMBOL + 1;
}

/// False unless the lengths make a complete code, or `may_be_bare` and at most one symbol has a
/// bit.
template <u32 FAST, u32 COUNT>
HR_INLINE bool build(Code<FAST, COUNT>& code, const u8* lengths, bool may_be_bare) {
  for (u32 length = 1 + thread_index(); length <= LONGEST_CODE; length += block_threads()) {
    u32 count = 0;
    for (u32 symbol = 0; symbol < COUNT; ++symbol) count += u32(lengths[symbol] == length);
    code.counts[length] = count;
  }
  if (thread_index() == 0) code.limits[0] = 0;
  sync_block();
  for (u32 length = 1 + thread_index(); length <= LONGEST_CODE; length += block_threads()) {
    u32 place = code.firsts[length] = sum_of(&code.counts[1], length - 1);
    u32 limit = 0;
    for (u32 i = 1; i <= length; ++i) limit += code.counts[i] << (LONGEST_CODE - i);
    code.limits[length] = limit;
    for (u32 symbol = 0; symbol < COUNT; ++symbol) {
      if (lengths[symbol] == length) code.sorted[place++] = u16(symbol);
    }
  }
  sync_block();
  const u32 taken = code.limits[LONGEST_CODE];
  if (taken != 1 << LONGEST_CODE &&
      !(may_be_bare && code.counts[1] <= 1 && taken == code.limits[1]))
    return false;
  for (u32 bits = thread_index(); bits < 1 << FAST; bits += block_threads())
    code.table[bits] = u16(search(code, bits, 1, FAST));
  sync_block();
  return true;
}

/// Loads the input from the current bit on, with zeros after its end. Returns where that bit is.
HR_INLINE u32 load_window(Inflater& shared, const Inflation& stream) {
  sync_block();
  for (u32 i = thread_index(); i < WINDOW_WORDS; i += block_threads()) {
    const u32 word = stream.bit / 32 + i;
    shared.words[i] = 4 * word < stream.stored_bytes ? stream.from[word] : 0;
  }
  sync_block();
  return stream.bit % 32;
}

/// For one thread. Returns where they end, or 0 if they are wrong.
HR_INLINE u32 read_lengths(Inflater& shared, u32 bit, u32 literals, u32 all) {
  u32 last = 0;
  for (u32 done = 0; done < all;) {
    const u32 bits = bits_at(shared.words, bit);
    const u32 entry = next_symbol(shared.header, bits);
    const u32 symbol = entry / 16;
    const u32 end =
        done + least_repeats(symbol) + low_bits(bits >> entry % 16, repeat_bits(symbol));
    if (end > all || (symbol == 16 && done == 0)) return 0;
    bit += entry % 16 + repeat_bits(symbol);
    if (symbol != 16) last = symbol < 16 ? symbol : 0;
    for (; done < end; ++done)
      shared.lengths[done < literals ? done : done - literals + FIRST_DISTANCE] = u8(last);
  }
  return bit;
}

/// From a header that starts at this bit of the window. Returns where it ends, or 0.
HR_INLINE u32 read_dynamic_header(Inflater& shared, u32 bit) {
  const u32 counts = bits_at(shared.words, bit);
  const u32 literals = 257 + counts % 32;
  const u32 distances = 1 + counts / 32 % 32;
  const u32 listed = 4 + counts / 1024 % 16;
  if (literals > 286 || distances > 30) return 0;
  for (u32 i = thread_index(); i < 32; i += block_threads()) {
    shared.lengths[i < HEADER_SYMBOLS ? header_symbol(i) : i] =
        u8(i < listed ? bits_at(shared.words, bit + 14 + 3 * i) % 8 : 0);
  }
  sync_block();
  if (!build(shared.header, shared.lengths, false)) return 0;
  for (u32 i = thread_index(); i < SYMBOLS; i += block_threads()) shared.lengths[i] = 0;
  sync_block();
  if (thread_index() == 0)
    shared.header_end = read_lengths(shared, bit + 14 + 3 * listed, literals, literals + distances);
  sync_block();
  return shared.header_end;
}

struct Token {
  u32 end;     ///< The next one's bit.
  u32 length;  ///< 0 for a stop.
  u32 value;   ///< A literal, a distance or a Stop.
};

HR_INLINE Token token_at(const Inflater& shared, u32 bit) {
  u32 bits = bits_at(shared.words, bit);
  u32 entry = next_symbol(shared.literals, bits);
  bit += entry % 16;
  if (entry / 16 < END_OF_BLOCK) return {bit, 1, entry / 16};
  u32 number = entry / 16 - END_OF_BLOCK - 1;
  if (number > 28) return {bit, 0, entry / 16 == END_OF_BLOCK ? AT_END_OF_BLOCK : AT_WRONG_CODE};
  u32 extra = extra_length_bits(number);
  const u32 length = number == 28 ? LONGEST_MATCH
                                  : 3 + (number < 4 ? number : (4 + number % 4) << extra) +
                                        low_bits(bits >> entry % 16, extra);
  bits = bits_at(shared.words, bit += extra);
  entry = next_symbol(shared.distances, bits);
  number = entry / 16;
  if (number > 29) return {bit, 0, AT_WRONG_CODE};
  extra = extra_distance_bits(number);
  return {
      bit + entry % 16 + extra, length,
      1 + (number < 2 ? number : (2 + number % 2) << extra) + low_bits(bits >> entry % 16, extra)};
}

/// Follows the lane's tokens from its wanted start.
HR_INLINE void scan_lane(Inflater& shared, u32 lane, u32 first_bit) {
  Token token = {shared.starts[lane] = shared.wanted_starts[lane], 1, 0};
  u32 size = 0;
  while (token.length != 0 && token.end < first_bit + (lane + 1) * LANE_BITS) {
    token = token_at(shared, token.end);
    size += token.length;
  }
  shared.ends[lane] = token.end;
  shared.sizes[lane] = size;
  shared.stops[lane] = token.length == 0 ? Stop(token.value) : NOT_STOPPED;
}

/// Returns the last lane that counts. Each round puts at least one more in step.
HR_INLINE u32 find_tokens(Inflater& shared, u32 first_bit) {
  for (u32 lane = thread_index(); lane < INFLATING_LANES; lane += block_threads()) {
    shared.wanted_starts[lane] = first_bit + lane * LANE_BITS;
    scan_lane(shared, lane, first_bit);
  }
  while (true) {
    if (thread_index() == 0) {
      shared.first_stopped = INFLATING_LANES - 1;
      shared.first_moved = INFLATING_LANES;
    }
    sync_block();
    for (u32 lane = thread_index(); lane < INFLATING_LANES; lane += block_threads()) {
      if (shared.stops[lane] != NOT_STOPPED) lower_atomically(&shared.first_stopped, lane);
      if (lane == 0 || shared.stops[lane - 1] != NOT_STOPPED) continue;
      shared.wanted_starts[lane] = shared.ends[lane - 1];
      if (shared.ends[lane - 1] != shared.starts[lane]) lower_atomically(&shared.first_moved, lane);
    }
    sync_block();
    if (shared.first_moved > shared.first_stopped) return shared.first_stopped;
    for (u32 lane = thread_index(); lane < INFLATING_LANES; lane += block_threads()) {
      if (shared.wanted_starts[lane] != shared.starts[lane]) scan_lane(shared, lane, first_bit);
    }
    sync_block();
  }
}

/// Fills the lane's share of the cells, which start at `first` in the output. A match that goes on
/// beyond them is decoded again for the next.
HR_INLINE void fill_cells(Inflater& shared, u32 lane, u32 first) {
  u32 bit = shared.starts[lane];
  u32 place = shared.places[lane];
  while (bit < shared.ends[lane] && place < first + CELLS) {
    const Token token = token_at(shared, bit);
    if (token.length == 1) {
      shared.cells[place - first] = u16(token.value);
    } else if (token.length > 1) {
      if (token.value > place) lower_atomically(&shared.soundness, 0);
      // Where a match overlaps itself, all its bytes point to before its start.
      for (u32 i = 0, back = token.value; i < token.length; ++i) {
        if (i == back) back += token.value;
        if (place + i - first < CELLS)
          shared.cells[place + i - first] = u16(FIRST_POINTER - 1 + back);
      }
      if (place + token.length > first + CELLS) break;
    }
    bit = token.end;
    place += token.length;
  }
  shared.starts[lane] = bit;
  shared.places[lane] = place;
}

HR_INLINE void put_byte(Inflation& stream, u32 place, u32 byte) {
  stream.to[place] = u8(byte);
  add_byte(stream.adler, byte, stream.bytes - place);
}

HR_INLINE void write_cells(const Inflater& shared, Inflation& stream, u32 count) {
  const u32 first = stream.made;
  for (u32 stripe = first; stripe < first + count; stripe += STRIPE) {
    const u32 end = at_most(stripe + STRIPE, first + count);
    for (u32 place = stripe + thread_index(); place < end; place += block_threads()) {
      u32 cell = shared.cells[place - first];
      for (u32 source = place; cell >= FIRST_POINTER;) {
        source -= cell - (FIRST_POINTER - 1);
        cell = source < stripe ? stream.to[source] : shared.cells[source - first];
      }
      put_byte(stream, place, cell);
    }
    sync_block();
  }
  stream.made += count;
}

/// Up to the end of a block whose codes have been built.
HR_INLINE bool inflate_tokens(Inflater& shared, Inflation& stream) {
  for (Stop stop = NOT_STOPPED; stop != AT_END_OF_BLOCK;) {
    const u32 first_bit = load_window(shared, stream);
    const u32 last = find_tokens(shared, first_bit);
    const u32 end = stream.made + sum_of(shared.sizes, last + 1);
    stop = shared.stops[last];
    stream.bit += shared.ends[last] - first_bit;
    if (stop == AT_WRONG_CODE || stream.bit > 8 * stream.stored_bytes || end > stream.bytes)
      return false;
    for (u32 lane = thread_index(); lane <= last; lane += block_threads())
      shared.places[lane] = stream.made + sum_of(shared.sizes, lane);
    while (stream.made < end) {
      for (u32 lane = thread_index(); lane <= last; lane += block_threads())
        fill_cells(shared, lane, stream.made);
      sync_block();
      if (shared.soundness == 0) return false;
      write_cells(shared, stream, at_most(end - stream.made, CELLS));
    }
  }
  return true;
}

/// After its first three bits.
HR_INLINE bool copy_stored_block(Inflation& stream) {
  const u32 at = (stream.bit + 7) / 8 + 4;
  if (at > stream.stored_bytes) return false;
  const u8* stored = reinterpret_cast<const u8*>(stream.from);
  const u32 count = stored[at - 4] | stored[at - 3] << 8;
  if ((count ^ (stored[at - 2] | stored[at - 1] << 8)) != 0xffff ||
      count > stream.stored_bytes - at || count > stream.bytes - stream.made)
    return false;
  for (u32 i = thread_index(); i < count; i += block_threads())
    put_byte(stream, stream.made + i, stored[at + i]);
  stream.made += count;
  stream.bit = 8 * (at + count);
  return true;
}

HR_INLINE bool inflate_block(Inflater& shared, Inflation& stream, u32 kind) {
  if (kind == 0) return copy_stored_block(stream);
  if (kind == 1) {
    for (u32 i = thread_index(); i < SYMBOLS; i += block_threads())
      shared.lengths[i] = u8(fixed_code_length(i));
    sync_block();
  } else {
    const u32 bit = (stream.bit - 3) % 32 + 3;
    const u32 end = kind == 2 ? read_dynamic_header(shared, bit) : 0;
    if (end == 0) return false;
    stream.bit += end - bit;
  }
  return build(shared.literals, shared.lengths, false) &&
         build(shared.distances, &shared.lengths[FIRST_DISTANCE], true) &&
         inflate_tokens(shared, stream);
}

/// Whether a zlib stream gives exactly so many bytes, with their checksum. `from` is what follows
/// its header, and is aligned. Neither size may exceed 2^24.
HR_INLINE bool inflate(Inflater& shared, const u8* from, u32 stored_bytes, u8* to, u32 bytes) {
  Inflation stream = {reinterpret_cast<const u32*>(from), stored_bytes, to, bytes, 0, 0, {0, 0}};
  if (thread_index() == 0) shared.soundness = 1;
  // A header takes as long as many thousands of tokens, so the CPU is faster on short blocks.
  for (u32 blocks_left = 16 + (stored_bytes + bytes / 16) / 256, is_last = 0; is_last == 0;) {
    const u32 first_bits = bits_at(shared.words, load_window(shared, stream));
    is_last = first_bits % 2;
    stream.bit += 3;
    if (--blocks_left == 0 || !inflate_block(shared, stream, first_bits / 2 % 4)) return false;
  }
  u32 given = 0;
  for (u32 i = 0; i < 4; ++i) given = given << 8 | from[stored_bytes + i];
  return (stream.bit + 7) / 8 == stored_bytes && stream.made == bytes &&
         checksum_of(stream.adler, shared.adler, bytes) == given;
}
