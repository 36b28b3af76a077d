// What decode_kernel.inc and encode_kernel.inc share. Generated text before this defines the
// coding: WIDTH, SWAP (the size of a word whose bytes are reversed), IS_BOOL, BYTES_SHUFFLED,
// BITS_SHUFFLED, IS_DEFLATE, IS_LZ4 and IS_ZSTD.

HR_INLINE void raise_atomically(u32* to, u32 x) { atomicMax(to, x); }
HR_INLINE void set_atomically(u32* to, u32 bits) { atomicOr(to, bits); }
HR_INLINE u32 reversed_bits(u32 x) { return __brev(x); }
HR_INLINE u32 highest_bit(u32 x) { return 31 - __clz(x); }
HR_INLINE u32 lanes_where(bool holds) { return __ballot_sync(~0U, holds); }
HR_INLINE u32 lanes_with_same(u32 x) { return __match_any_sync(~0U, x); }
HR_INLINE u32 from_lane(u32 x, u32 lane) { return __shfl_sync(~0U, x, lane); }

HR_INLINE u32 first_of_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
HR_INLINE u32 all_threads() { return gridDim.x * blockDim.x; }

/// As nvcomp.hpp has it.
struct BlockTable {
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

/// Of eight bytes, as a matrix of bits.
HR_INLINE u64 transposed(u64 x) {
  const auto exchange = [&](u32 apart, u64 mask) {
    const u64 differ = (x ^ x >> apart) & mask;
    x ^= differ ^ differ << apart;
  };
  exchange(7, 0x00AA00AA00AA00AA);
  exchange(14, 0x0000CCCC0000CCCC);
  exchange(28, 0x00000000F0F0F0F0);
  return x;
}

/// Where an element's shuffled bits are in its chunk: in one byte of each of its block's rows.
struct BitColumn {
  u32 first;
  u32 row;

  HR_INLINE BitColumn(u32 chunk_elements, u32 block_elements, u32 index) {
    const u32 within = index % block_elements;
    const u32 start = index - within;
    row = min(block_elements, chunk_elements - start) / 8;
    first = start * WIDTH + within / 8;
  }
};
