// Decodes a tile's packets. `unpack` turns them into a table of blocks, which `inflate_blocks` or
// nvCOMP decompresses. `place` takes the elements of the chunks to the tile, in their final form.
// A grid's z numbers the packets.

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
  BlockTable table;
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

/// It takes the place of a damaged block, and is then found to be too short.
__device__ const u8 EMPTY_LZ4[16] = {};

extern "C" __global__ void unpack(const Arguments args) {
  const Opened packet(args);
  if (blockIdx.z == 0 && first_of_thread() == 0) *args.verdict = 0;
  for (u32 i = first_of_thread(); i < packet.head.blocks.count; i += all_threads()) {
    const auto block = packet.entry<PacketBlock>(packet.head.blocks, i);
    const u32 row = packet.head.first_block + i;
    const u8* from = packet.start + block.from;
    const bool is_taken = !IS_LZ4 || is_sound_lz4(from, block.stored_bytes, block.bytes);
    args.table.from[row] = is_taken ? from : EMPTY_LZ4;
    args.table.stored_bytes[row] = is_taken ? block.stored_bytes : 1;
    args.table.to[row] = packet.chunks + block.to;
    args.table.bytes[row] = block.bytes;
    args.table.bytes_made[row] = 0;
  }
  for (u32 number = 0; number < packet.head.copies.count; ++number) {
    const auto copy = packet.entry<PacketBlock>(packet.head.copies, number);
    for (u32 i = first_of_thread(); i < copy.bytes; i += all_threads())
      packet.chunks[copy.to + i] = packet.start[copy.from + i];
  }
}

#if IS_DEFLATE
extern "C" __global__ void __launch_bounds__(INFLATING_LANES) inflate_blocks(const Arguments args) {
  __shared__ Inflater shared;
  const u32 row = blockIdx.x;
  const bool is_sound = inflate(shared, args.table.from[row], u32(args.table.stored_bytes[row]),
                                args.table.to[row], u32(args.table.bytes[row]));
  if (threadIdx.x != 0) return;
  args.table.statuses[row] = is_sound ? 0 : 1;
  args.table.bytes_made[row] = args.table.bytes[row];
}
#endif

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

/// Byte `i` of each element of the octet.
HR_INLINE u64 bytes_in(const u8* __restrict__ chunk, const BitColumn& column, u32 i) {
  u64 x = 0;
  HR_UNROLLED
  for (u32 bit = 0; bit < 8; ++bit)
    x |= u64(chunk[column.first + (8 * i + bit) * column.row]) << 8 * bit;
  return transposed(x);
}

HR_INLINE Element element_of(const Arguments& args, const u8* __restrict__ chunk, u32 index) {
  const u32 count = u32(args.chunk_elements);
  Element stored;
  if (BITS_SHUFFLED && index < count - count % 8) {
    const BitColumn column(u32(args.chunk_elements), u32(args.block_elements), index);
    HR_UNROLLED
    for (u32 i = 0; i < WIDTH; ++i)
      stored.bytes[i] = u8(bytes_in(chunk, column, i) >> index % 8 * 8);
  } else if (BYTES_SHUFFLED) {
    HR_UNROLLED
    for (u32 i = 0; i < WIDTH; ++i) stored.bytes[i] = chunk[i * count + index];
  } else {
    stored = reinterpret_cast<const Element*>(chunk)[index];
  }
  return finished(stored);
}

HR_INLINE Octet octet_of(const Arguments& args, const u8* __restrict__ chunk, u32 index) {
  const BitColumn column(u32(args.chunk_elements), u32(args.block_elements), index);
  Octet octet;
  HR_UNROLLED
  for (u32 i = 0; i < WIDTH; ++i) {
    const u64 bytes = bytes_in(chunk, column, i);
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
    if (args.table.statuses[row] != 0 || args.table.bytes_made[row] != args.table.bytes[row])
      *args.verdict = 1;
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
