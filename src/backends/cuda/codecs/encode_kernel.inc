// Makes a tile's chunks as they are stored. `gather` pads and shuffles them, and lists their
// blocks. Those are compressed by `compress`, or by nvCOMP. `measure` finds each chunk's size,
// and `frame` puts the chunks one after another, with what their filter has around the blocks.

constexpr int MOST_AXES = 8;

/// The host fills this word by word: see encode.cpp.
struct Arguments {
  const Element* tile;
  u8* chunks;
  u8* compressed;
  u8* temporary;
  u8* stored;
  u32* sizes;
  u64 chunk_pitch;
  u64 chunk_elements;
  u64 block_elements;
  u64 blocks;  ///< In a chunk.
  u64 block_room;
  u64 temporary_pitch;
  BlockTable table;
  u64 padding[2];
  u64 rank;
  /// From the last.
  struct {
    u64 tile;
    u64 chunk;
  } axes[MOST_AXES];
};

/// Of a chunk's bytes, those that are in blocks.
HR_INLINE u32 blocked_bytes(const Arguments& args) {
  return u32(args.chunk_elements - (BITS_SHUFFLED ? args.chunk_elements % 8 : 0)) * WIDTH;
}

HR_INLINE Element element_of(const Arguments& args, u32 chunk, u32 index) {
  u64 offset = 0;
  u64 pitch = 1;
  bool is_inside = true;
  HR_UNROLLED
  for (int axis = 0; axis < MOST_AXES; ++axis) {
    if (axis == args.rank) break;
    const u32 length = u32(args.axes[axis].chunk);
    const u32 count = (u32(args.axes[axis].tile) + length - 1) / length;
    const u32 at = chunk % count * length + index % length;
    is_inside = is_inside && at < args.axes[axis].tile;
    offset += at * pitch;
    pitch *= args.axes[axis].tile;
    chunk /= count;
    index /= length;
  }
  if (is_inside) return args.tile[offset];
  Element padding;
  HR_UNROLLED
  for (u32 i = 0; i < WIDTH; ++i) padding.bytes[i] = u8(args.padding[i / 8] >> i % 8 * 8);
  return padding;
}

/// The grid's y numbers the chunks.
extern "C" __global__ void gather(const Arguments args) {
  u8* chunk = args.chunks + blockIdx.y * args.chunk_pitch;
  const u32 count = u32(args.chunk_elements);
  const u32 block_bytes = u32(args.block_elements) * WIDTH;
  for (u32 i = first_of_thread(); i < args.blocks; i += all_threads()) {
    const u64 row = blockIdx.y * args.blocks + i;
    args.table.from[row] = chunk + i * block_bytes;
    args.table.bytes[row] = min(block_bytes, blocked_bytes(args) - i * block_bytes);
    args.table.to[row] = args.compressed + row * args.block_room;
    args.table.statuses[row] = 0;
  }
  const u32 octets = BITS_SHUFFLED ? count / 8 : 0;
  for (u32 octet = first_of_thread(); octet < octets; octet += all_threads()) {
    u64 planes[WIDTH] = {};
    HR_UNROLLED
    for (u32 k = 0; k < 8; ++k) {
      const Element element = element_of(args, blockIdx.y, 8 * octet + k);
      HR_UNROLLED
      for (u32 i = 0; i < WIDTH; ++i) planes[i] |= u64(element.bytes[i]) << 8 * k;
    }
    const BitColumn column(count, u32(args.block_elements), 8 * octet);
    HR_UNROLLED
    for (u32 i = 0; i < WIDTH; ++i) {
      const u64 rows = transposed(planes[i]);
      HR_UNROLLED
      for (u32 bit = 0; bit < 8; ++bit)
        chunk[column.first + (8 * i + bit) * column.row] = u8(rows >> 8 * bit);
    }
  }
  for (u32 index = 8 * octets + first_of_thread(); index < count; index += all_threads()) {
    const Element element = element_of(args, blockIdx.y, index);
    HR_UNROLLED
    for (u32 i = 0; i < WIDTH; ++i)
      chunk[BYTES_SHUFFLED ? i * count + index : index * WIDTH + i] = element.bytes[i];
  }
}

#if IS_DEFLATE
extern "C" __global__ void __launch_bounds__(DEFLATING_LANES) compress(const Arguments args) {
  __shared__ Deflater shared;
  const u32 row = blockIdx.x;
  const u32 size = deflate(shared, args.table.from[row], u32(args.table.bytes[row]),
                           args.table.to[row], args.temporary + row * args.temporary_pitch);
  if (threadIdx.x == 0) args.table.stored_bytes[row] = size;
}
#elif IS_LZ4
extern "C" __global__ void compress(const Arguments args) {
  __shared__ Lz4Table shared;
  const u32 row = blockIdx.x;
  const u32 size =
      encode_lz4(shared, args.table.from[row], u32(args.table.bytes[row]), args.table.to[row]);
  if (threadIdx.x == 0) args.table.stored_bytes[row] = size;
}
#endif

/// What a chunk keeps of one of its blocks.
struct Body {
  const u8* from;
  u32 bytes;
};

HR_INLINE Body body_of(const Arguments& args, u64 row) {
  const Body whole = {args.table.to[row], u32(args.table.stored_bytes[row])};
  if (IS_LZ4 && !BITS_SHUFFLED && whole.bytes >= args.table.bytes[row])
    return {args.table.from[row], u32(args.table.bytes[row])};
  if (!IS_ZSTD) return whole;
  // The frame gets a header of our own, which has its size and announces a checksum.
  const u32 flags = whole.from[4];
  const u32 header = 5 + ((flags & 32) == 0 || flags < 64) + (flags < 64 ? 0 : 1 << flags / 64);
  return {whole.from + header, whole.bytes - header - (flags & 4)};
}

constexpr u32 CHUNK_HEADER_BYTES = IS_LZ4 ? 12 : IS_ZSTD ? 9 : 0;
constexpr u32 BLOCK_HEADER_BYTES = IS_LZ4 ? 4 : 0;

/// A block for each chunk. Its size is 0 if compressing it has failed.
extern "C" __global__ void measure(const Arguments args) {
  __shared__ u32 size;
  __shared__ u32 is_sound;
  if (threadIdx.x == 0) {
    size =
        CHUNK_HEADER_BYTES + u32(args.chunk_elements) * WIDTH - blocked_bytes(args) + 4 * IS_ZSTD;
    is_sound = 1;
  }
  sync_block();
  for (u64 i = threadIdx.x; i < args.blocks; i += blockDim.x) {
    const u64 row = blockIdx.x * args.blocks + i;
    if (args.table.statuses[row] != 0 || args.table.stored_bytes[row] == 0) {
      lower_atomically(&is_sound, 0);
    } else {
      atomicAdd(&size, BLOCK_HEADER_BYTES + body_of(args, row).bytes);
    }
  }
  sync_block();
  if (threadIdx.x == 0) args.sizes[blockIdx.x] = is_sound * size;
}

/// XXH64 with seed 0, of aligned bytes, for the first four threads of a block together.
HR_INLINE u64 xxh64(const u8* from, u32 bytes) {
  constexpr u64 P1 = 0x9E3779B185EBCA87, P2 = 0xC2B2AE3D27D4EB4F, P3 = 0x165667B19E3779F9,
                P4 = 0x85EBCA77C2B2AE63, P5 = 0x27D4EB2F165667C5;
  const auto turned = [](u64 x, u32 bits) { return x << bits | x >> (64 - bits); };
  const auto mixed = [&](u64 sum, u64 word) { return turned(sum + word * P2, 31) * P1; };
  const auto* words = reinterpret_cast<const u64*>(from);
  u64 own = threadIdx.x == 0 ? P1 + P2 : threadIdx.x == 1 ? P2 : threadIdx.x == 2 ? 0 : 0 - P1;
#pragma unroll 16
  for (u32 stripe = 0; stripe < bytes / 32; ++stripe)
    own = mixed(own, words[4 * stripe + threadIdx.x]);
  u64 hash = 0;
  for (u32 i = 0; i < 4; ++i)
    hash += turned(__shfl_sync(15, own, i), i == 0 ? 1 : i == 1 ? 7 : 6 * i);
  for (u32 i = 0; i < 4; ++i) hash = (hash ^ mixed(0, __shfl_sync(15, own, i))) * P1 + P4;
  hash = (bytes < 32 ? P5 : hash) + bytes;
  u32 at = bytes / 32 * 32;
  for (; at + 8 <= bytes; at += 8) hash = turned(hash ^ mixed(0, words[at / 8]), 27) * P1 + P4;
  for (; at + 4 <= bytes; at += 4)
    hash = turned(hash ^ *reinterpret_cast<const u32*>(from + at) * P1, 23) * P2 + P3;
  for (; at < bytes; ++at) hash = turned(hash ^ from[at] * P5, 11) * P1;
  hash = (hash ^ hash >> 33) * P2;
  hash = (hash ^ hash >> 29) * P3;
  return hash ^ hash >> 32;
}

/// Writes a chunk, with all the threads of a block.
struct Framer {
  u8* to;

  HR_INLINE void number(u64 value, u32 bytes) {
    if (threadIdx.x < bytes)
      to[threadIdx.x] = u8(value >> 8 * (IS_LZ4 ? bytes - 1 - threadIdx.x : threadIdx.x));
    to += bytes;
  }
  HR_INLINE void copy(const u8* __restrict__ from, u32 bytes) {
#pragma unroll 8
    for (u32 i = threadIdx.x; i < bytes; i += blockDim.x) to[i] = __ldg(&from[i]);
    to += bytes;
  }
};

/// A block for each chunk.
extern "C" __global__ void frame(const Arguments args) {
  __shared__ u64 start;
  if (args.sizes[blockIdx.x] == 0) return;
  if (threadIdx.x == 0) start = 0;
  sync_block();
  u64 before = 0;
  for (u32 i = threadIdx.x; i < blockIdx.x; i += blockDim.x) before += args.sizes[i];
  add_atomically(&start, before);
  sync_block();

  const u8* chunk = args.chunks + blockIdx.x * args.chunk_pitch;
  const u32 bytes = u32(args.chunk_elements) * WIDTH;
  Framer framer = {args.stored + start};
  if (IS_LZ4) {
    framer.number(bytes, 8);
    framer.number(args.block_elements * WIDTH, 4);
  }
  if (IS_ZSTD) {
    framer.number(0xA4FD2FB528, 5);
    framer.number(bytes, 4);
  }
  for (u64 i = 0; i < args.blocks; ++i) {
    const Body body = body_of(args, blockIdx.x * args.blocks + i);
    framer.number(body.bytes, BLOCK_HEADER_BYTES);
    framer.copy(body.from, body.bytes);
  }
  framer.copy(chunk + blocked_bytes(args), bytes - blocked_bytes(args));
  if (IS_ZSTD && threadIdx.x < 4) framer.number(xxh64(chunk, bytes), 4);
}
