// A packet is one piece of an array in compressed form, with all that a device needs to decode it.
// It is built in pinned memory, and crosses the bus in one copy.
#pragma once

#include <span>

#include "core/geometry/region.hpp"
#include "core/types/coding.hpp"

namespace headrace {

#include "core/types/packet.inc"

class Packet {
 public:
  /// No packet's chunks decode to more, so that 32 bits count all that is in it.
  static constexpr std::int64_t most_decoded_bytes = 256 * MiB;

  /// The memory for a packet of this many chunks: a multiple of 256 bytes.
  static std::int64_t room_bytes(const Coding& coding, std::int64_t chunks);

  Packet(const Coding& coding, std::int64_t most_chunks, std::byte* memory);

  /// Begins the next chunk, and returns the place for its stored bytes. That is empty if the packet
  /// is full, or if the chunk did not shrink.
  std::span<std::byte> add_chunk(std::int64_t stored_bytes);
  /// These take some of that chunk's stored bytes, which decode to those from `at` on.
  void add_block(std::span<const std::byte> stored, std::int64_t at, std::int64_t bytes);
  void add_copy(std::span<const std::byte> stored, std::int64_t at);
  /// Takes a part of that chunk, whose elements have these pitches. False if it has no room for it.
  bool add_part(const Part& part, const Shape& pitches);

  std::int64_t blocks() const { return std::ssize(blocks_); }
  /// Completes it, and returns its size. The arguments are those of `PacketHead`.
  std::int64_t seal(std::int64_t first_block, std::int64_t to);

 private:
  PacketBlock entry(std::span<const std::byte> stored, std::int64_t at, std::int64_t bytes) const;

  Coding coding_;
  std::int64_t most_chunks_;
  std::byte* memory_;
  std::int64_t used_ = sizeof(PacketHead);
  std::int64_t chunks_ = 0;
  std::vector<PacketBlock> blocks_;
  std::vector<PacketBlock> copies_;
  std::vector<PacketPart> parts_;
};

}  // namespace headrace
