#include "core/types/packet.hpp"

#include <cstring>

namespace headrace {
namespace {

constexpr std::int64_t packet_alignment = 16;
/// A box that is seen through a reshape may be several parts.
constexpr std::int64_t parts_per_chunk = 8;

}  // namespace

std::int64_t Packet::room_bytes(const Coding& coding, std::int64_t chunks) {
  const auto tables = (coding.blocks() + 1) * std::int64_t{sizeof(PacketBlock)} +
                      parts_per_chunk * std::int64_t{sizeof(PacketPart)};
  return round_up(std::int64_t{sizeof(PacketHead)} +
                      chunks * (coding.chunk_pitch() + packet_alignment + tables),
                  256);
}

Packet::Packet(const Coding& coding, std::int64_t most_chunks, std::byte* memory)
    : coding_(coding), most_chunks_(most_chunks), memory_(memory) {
  blocks_.reserve(most_chunks * coding.blocks());
}

std::span<std::byte> Packet::add_chunk(std::int64_t stored_bytes) {
  if (chunks_ == most_chunks_ || stored_bytes >= coding_.chunk_bytes) return {};
  // What must be aligned of a zlib stream is what follows its two bytes of header.
  const auto start = used_ + (coding_.compression == Coding::Compression::deflate ? 2 : 0);
  used_ = round_up(start + stored_bytes, packet_alignment);
  ++chunks_;
  return {memory_ + start, static_cast<std::size_t>(stored_bytes)};
}

PacketBlock Packet::entry(std::span<const std::byte> stored, std::int64_t at,
                          std::int64_t bytes) const {
  return {static_cast<unsigned>(stored.data() - memory_), static_cast<unsigned>(stored.size()),
          static_cast<unsigned>((chunks_ - 1) * coding_.chunk_pitch() + at),
          static_cast<unsigned>(bytes)};
}

void Packet::add_block(std::span<const std::byte> stored, std::int64_t at, std::int64_t bytes) {
  blocks_.push_back(entry(stored, at, bytes));
}

void Packet::add_copy(std::span<const std::byte> stored, std::int64_t at) {
  if (!stored.empty()) copies_.push_back(entry(stored, at, std::ssize(stored)));
}

bool Packet::add_part(const Part& part, const Shape& pitches) {
  const auto loops = loops_of(part, pitches);
  if (loops.size() > PacketPart::most_loops || std::ssize(parts_) == most_chunks_ * parts_per_chunk)
    return false;
  PacketPart added{static_cast<unsigned>(chunks_ - 1),
                   static_cast<unsigned>(element_count(part)),
                   static_cast<int>(dot(part.start, pitches)),
                   static_cast<int>(part.offset),
                   {}};
  for (std::size_t i = 0; i < loops.size(); ++i) {
    const auto& [count, from, to] = loops[loops.size() - 1 - i];
    added.loops[i] = {static_cast<unsigned>(count), static_cast<int>(from), static_cast<int>(to)};
  }
  parts_.push_back(added);
  return true;
}

std::int64_t Packet::seal(std::int64_t first_block, std::int64_t to) {
  const auto append = [&](const auto& entries) {
    const PacketHead::Table table{static_cast<unsigned>(used_),
                                  static_cast<unsigned>(entries.size())};
    used_ = std::ranges::copy(std::as_bytes(std::span(entries)), memory_ + used_).out - memory_;
    return table;
  };
  const PacketHead head{append(blocks_), append(copies_), append(parts_),
                        static_cast<unsigned>(first_block), static_cast<unsigned>(to)};
  std::memcpy(memory_, &head, sizeof head);
  return used_;
}

}  // namespace headrace
