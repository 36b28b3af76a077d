#pragma once

#include <cstdint>

#include "core/types/dtype.hpp"
#include "io/codecs/codec.hpp"

namespace headrace::io {

/// HDF5 keeps a chunk's stored size in 32 bits, and encoding may add to it.
constexpr std::int64_t most_chunk_bytes = std::int64_t{3} << 30;

/// The filters of a dataset, in the order in which writing applies them.
///
/// A chunk goes back and forth between the two halves of a spare buffer.
class FilterChain {
 public:
  FilterChain() = default;
  explicit FilterChain(std::vector<Filter> filters) : filters_(std::move(filters)) {}

  /// From what `--compress` takes, such as "gzip:4". Throws ProgramError.
  static FilterChain for_output(std::string_view compress, DType dtype);

  /// The size of one half: the most that a chunk may take at any step.
  static std::int64_t room_bytes(std::int64_t chunk_bytes);
  /// The same for chunks that others wrote, perhaps in blocks that are smaller than their headers.
  std::int64_t decoding_room_bytes(std::int64_t chunk_bytes) const;

  const std::vector<Filter>& filters() const { return filters_; }
  /// Such as "shuffle" and "gzip:4".
  std::vector<std::string> names() const;
  /// The first filter that has no codec here, or null.
  const Filter* first_unknown() const;

  // The rest need every filter to be known.
  double decode_ns_per_byte() const;
  double encode_ns_per_byte() const;
  std::int64_t decoder_bytes(std::int64_t chunk_bytes) const;
  std::int64_t encoder_bytes(std::int64_t chunk_bytes) const;

  /// `stored` is outside `spare`, or at its start. Bit i of `skipped` says that filter i was not
  /// applied. The last step writes to `target` if that is not empty, but the result may lie
  /// elsewhere.
  Bytes decode(Bytes stored, std::uint32_t skipped, std::span<std::byte> spare,
               std::span<std::byte> target) const;
  /// `chunk` is outside `spare`, or at its start.
  Bytes encode(Bytes chunk, std::span<std::byte> spare) const;
  /// For `Layout::chunk_form`. It means nothing to another process.
  std::string form(DType dtype) const;
  /// For a chain that has a form. Decodes the first `size` bytes of `room`, to be sure that they
  /// are a chunk, and returns them as `encode` might have made them. Or else nothing.
  Bytes adopt(std::span<std::byte> room, std::size_t size, std::int64_t chunk_bytes,
              std::span<std::byte> spare) const;

 private:
  std::vector<Filter> filters_;
};

}  // namespace headrace::io
