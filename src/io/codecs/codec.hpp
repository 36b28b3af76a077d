// The compressions and checksums that Headrace runs itself, in parallel. A codec is one file in
// this folder, which the build finds by its line `const Codec NAME`. Each format maps its own
// numbers or names to these.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <headrace/error.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headrace::io {

using Bytes = std::span<const std::byte>;

struct Codec;

/// One step in the encoding of a chunk.
struct Filter {
  const Codec* codec = nullptr;  ///< Null if only the format's own library has it.
  std::vector<unsigned> parameters{};
  std::string name{};  ///< Of one without a codec, printable.

  /// 0 if there are not that many.
  unsigned parameter(std::size_t i) const { return i < parameters.size() ? parameters[i] : 0; }
};

/// The result of a step is larger than the room for it.
class OutOfRoom : public InputError {
 public:
  OutOfRoom() : InputError("it decodes to more than a chunk") {}
};

/// The first `size` bytes of `room`. Throws OutOfRoom.
inline std::span<std::byte> fitted(std::span<std::byte> room, std::size_t size) {
  if (size > room.size()) throw OutOfRoom();
  return room.first(size);
}

/// Returns its result, which is at the start of `room` or part of `input`. Decoders trust nothing
/// in their input, and throw InputError with the cause alone. Any thread may call them.
using Transform = Bytes (*)(const Filter& filter, Bytes input, std::span<std::byte> room);

struct Codec {
  std::string_view name;
  double decode_ns_per_byte;
  Transform decode;
  double encode_ns_per_byte = 0;
  Transform encode = nullptr;
  /// What the library allocates for each thread, if that matters.
  std::size_t (*encoder_bytes)(const Filter& filter, std::size_t chunk_bytes) = nullptr;
  /// For a library that is loaded on first use: its path. Throws ResourceError. Such a decoder may
  /// allocate a chunk's worth.
  std::string (*library)() = nullptr;
  /// For one whose streams are worth keeping in a copy. It makes the first `size` bytes of `room`,
  /// which have given `decoded`, as good as those of `encode`, and returns them. Or else nothing.
  Bytes (*adopt)(std::span<std::byte> room, std::size_t size, Bytes decoded) = nullptr;
};

// Declares each of them.
#include "generated/codecs.inc"

}  // namespace headrace::io
