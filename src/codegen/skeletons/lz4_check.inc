// Whether an LZ4 block is sound, by every rule of its format. nvCOMP lets some damage pass that the
// CPU's library refuses, so it is given only blocks that pass this.

/// Adds the bytes that continue a length of 15. False if they run past the end, or the limit.
HR_INLINE bool read_lz4_length(const u8* from, u32 stored_bytes, u32 limit, u32& at, u32& length) {
  for (bool more = length == 15; more && length <= limit;) {
    if (at == stored_bytes) return false;
    length += from[at];
    more = from[at++] == 255;
  }
  return length <= limit;
}

/// Neither size may exceed 2^30.
HR_INLINE bool is_sound_lz4(const u8* from, u32 stored_bytes, u32 bytes) {
  for (u32 at = 0, made = 0; at < stored_bytes;) {
    u32 literals = from[at] / 16;
    u32 copied = from[at++] % 16;
    if (!read_lz4_length(from, stored_bytes, bytes, at, literals)) return false;
    at += literals;
    made += literals;
    if (at >= stored_bytes) return at == stored_bytes && made == bytes;
    // The last match starts at least 12 bytes before the end, and the last 5 are literals.
    if (at + 2 > stored_bytes || made + 12 > bytes) return false;
    const u32 distance = from[at] | from[at + 1] << 8;
    at += 2;
    if (distance == 0 || distance > made ||
        !read_lz4_length(from, stored_bytes, bytes - made - 9, at, copied))
      return false;
    made += 4 + copied;
  }
  return false;
}
