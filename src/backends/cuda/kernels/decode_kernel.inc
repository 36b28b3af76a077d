// The device code around nvCOMP. `unpack` turns a tile's packets into its table of blocks, and
// `place` takes the elements of the decompressed chunks to the tile, in their final form.
//
// Generated text before this defines the coding: WIDTH, SWAP (the size of a word whose bytes are
// reversed), IS_BOOL, BYTES_SHUFFLED and BITS_SHUFFLED. A grid's z numbers the packets.

/// The host fills this word by word: see decode.cpp.
struct Arguments {
  const u8* packets;
  u64 packet_bytes;
  u8* chunks;
  u64 packet_chunks;
  u64 chunk_pitch;
  u64 chunk_elements;
  u64 block_elements;
  u8* tile;
  u8* verdict;
  const u8** from;
  u64* stored_bytes;
  u8** to;
  u64* bytes;
  u64* bytes_made;
  int* statuses;
};

struct alignas(WIDTH) Element {
  u8 bytes[WIDTH];
};

/// The packet of this thread's block.
struct Opened {
  const u8* start;
  PacketHead head;
  u8* chunks;

  HR_INLINE explicit Opened(const Arguments& args)
      : start(args.packets + blockIdx.z * args.packet_bytes),
        head(*reinterpret_cast<const PacketHead*>(start)),
        chunks(args.chunks + blockIdx.z * args.packet_chunks * args.chunk_pitch) {}

  template <class Entry>
  HR_INLINE Entry entry(PacketHead::Table table, u32 number) const {
    return reinterpret_cast<const Entry*>(start + table.at)[number];
  }
};

HR_INLINE u32 first_of_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
HR_INLINE u32 all_threads() { return gridDim.x * blockDim.x; }

extern "C" __global__ void unpack(const Arguments args) {
  const Opened packet(args);
  if (blockIdx.z == 0 && first_of_thread() == 0) *args.verdict = 0;
  for (u32 i = first_of_thread(); i < packet.head.blocks.count; i += all_threads()) {
    const auto block = packet.entry<PacketBlock>(packet.head.blocks, i);
    const u32 row = packet.head.first_block + i;
    args.from[row] = packet.start + block.from;
    args.stored_bytes[row] = block.stored_bytes;
    args.to[row] = packet.chunks + block.to;
    args.bytes[row] = block.bytes;
    args.bytes_made[row] = 0;
  }
  for (u32 number = 0; number < packet.head.copies.count; ++number) {
    const auto copy = packet.entry<PacketBlock>(packet.head.copies, number);
    for (u32 i = first_of_thread(); i < copy.bytes; i += all_threads())
      packet.chunks[copy.to + i] = packet.start[copy.from + i];
  }
}

HR_INLINE Element finished(const Element& stored) {
  Element result;
  HR_UNROLLED
  for (u32 i = 0; i < WIDTH; ++i)
    result.bytes[i] = IS_BOOL ? stored.bytes[i] != 0 : stored.bytes[i ^ (SWAP - 1)];
  return result;
}

/// Elements whose shuffled bits share their bytes.
struct alignas(WIDTH == 1 ? 8 : 16) Octet {
  Element elements[8];
};

/// Where the bits of an element are: in one byte of each of its block's rows.
struct BitColumn {
  const u8* first;
  u32 row;

  HR_INLINE BitColumn(const Arguments& args, const u8* chunk, u32 index) {
    const u32 within = index % u32(args.block_elements);
    const u32 start = index - within;
    row = min(u32(args.block_elements), u32(args.chunk_elements) - start) / 8;
    first = chunk + start * WIDTH + within / 8;
  }

  /// Byte `i` of each element of the octet: eight rows' bytes, transposed as a matrix of bits.
  HR_INLINE u64 bytes(u32 i) const {
    u64 x = 0;
    HR_UNROLLED
    for (u32 bit = 0; bit < 8; ++bit) x |= u64(first[(8 * i + bit) * row]) << 8 * bit;
    const auto exchange = [&](u32 apart, u64 mask) {
      const u64 differ = (x ^ x >> apart) & mask;
      x ^= differ ^ differ << apart;
    };
    exchange(7, 0x00AA00AA00AA00AA);
    exchange(14, 0x0000CCCC0000CCCC);
    exchange(28, 0x00000000F0F0F0F0);
    return x;
  }
};

HR_INLINE Element element_of(const Arguments& args, const u8* __restrict__ chunk, u32 index) {
  const u32 count = u32(args.chunk_elements);
  Element stored;
  if (BITS_SHUFFLED && index < count - count % 8) {
    const BitColumn column(args, chunk, index);
    HR_UNROLLED
    for (u32 i = 0; i < WIDTH; ++i) stored.bytes[i] = u8(column.bytes(i) >> index % 8 * 8);
  } else if (BYTES_SHUFFLED) {
    HR_UNROLLED
    for (u32 i = 0; i < WIDTH; ++i) stored.bytes[i] = chunk[i * count + index];
  } else {
    stored = reinterpret_cast<const Element*>(chunk)[index];
  }
  return finished(stored);
}

HR_INLINE Octet octet_of(const Arguments& args, const u8* __restrict__ chunk, u32 index) {
  const BitColumn column(args, chunk, index);
  Octet octet;
  HR_UNROLLED
  for (u32 i = 0; i < WIDTH; ++i) {
    const u64 bytes = column.bytes(i);
    HR_UNROLLED
    for (u32 k = 0; k < 8; ++k) octet.elements[k].bytes[i] = u8(bytes >> 8 * k);
  }
  HR_UNROLLED
  for (auto& element : octet.elements) element = finished(element);
  return octet;
}

/// Whether the part takes whole octets to aligned places, which is several times faster.
HR_INLINE bool moves_octets(const PacketPart& part, const Element* piece) {
  int misfit = part.from | part.loops[0].count;
  HR_UNROLLED
  for (int loop = 1; loop < PacketPart::most_loops; ++loop) {
    if (part.loops[loop].count != 0) misfit |= part.loops[loop].from | part.loops[loop].to;
  }
  return BITS_SHUFFLED && misfit % 8 == 0 && part.loops[0].from == 1 && part.loops[0].to == 1 &&
         u64(piece + part.to) % alignof(Octet) == 0;
}

extern "C" __global__ void place(const Arguments args) {
  const Opened packet(args);
  for (u32 i = first_of_thread(); blockIdx.y == 0 && i < packet.head.blocks.count;
       i += all_threads()) {
    const u32 row = packet.head.first_block + i;
    if (args.statuses[row] != 0 || args.bytes_made[row] != args.bytes[row]) *args.verdict = 1;
  }
  auto* piece = reinterpret_cast<Element*>(args.tile) + packet.head.to;
  for (u32 number = blockIdx.y; number < packet.head.parts.count; number += gridDim.y) {
    const auto part = packet.entry<PacketPart>(packet.head.parts, number);
    const u8* chunk = packet.chunks + part.chunk * args.chunk_pitch;
    const u32 at_once = moves_octets(part, piece) ? 8 : 1;
    for (u32 i = first_of_thread() * at_once; i < part.count; i += all_threads() * at_once) {
      int from = part.from;
      int to = part.to;
      u32 rest = i;
      HR_UNROLLED
      for (int loop = 0; loop < PacketPart::most_loops; ++loop) {
        const bool last = loop + 1 == PacketPart::most_loops || part.loops[loop + 1].count == 0;
        const int step = int(last ? rest : rest % part.loops[loop].count);
        from += step * part.loops[loop].from;
        to += step * part.loops[loop].to;
        if (last) break;
        rest /= part.loops[loop].count;
      }
      if (at_once == 8) {
        *reinterpret_cast<Octet*>(piece + to) = octet_of(args, chunk, u32(from));
      } else {
        piece[to] = element_of(args, chunk, u32(from));
      }
    }
  }
}
