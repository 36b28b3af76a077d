// What `zarr.json` or `.zarray` says of an array, in the same terms for both versions.
#pragma once

#include "io/chunked/output_array.hpp"
#include "io/formats/zarr/json.hpp"

namespace headrace::io::zarr {

/// A shard's index gives this for both the offset and the size of a chunk that it lacks.
constexpr std::uint64_t absent_chunk = ~std::uint64_t{0};
/// Its index is held in memory.
constexpr std::int64_t most_chunks_in_a_shard = 1 << 20;

/// How an array is cut into files.
struct Chunking {
  Shape shape{};
  Shape chunks{};
  Shape shards{};          ///< Empty, or multiples of the chunks.
  bool has_prefix = true;  ///< The "c" of version 3's own keys.
  char separator = '/';

  const Shape& cells() const { return shards.empty() ? chunks : shards; }
  /// Of the file that holds an element, within the array.
  std::string key(const Shape& element) const;
  std::int64_t chunks_in_a_shard() const;
  /// The place of an element's chunk in the index of its shard.
  std::int64_t slot(const Shape& element) const;
};

struct ArrayMetadata : Chunking {
  enum class Text : std::uint8_t { none, bytes, utf32, sized };

  std::string type{};  ///< A dtype's name, "string", or the store's own word.
  NumberType number{};
  Text text = Text::none;
  std::int64_t item_bytes = 0;  ///< 0 for text in which each item has its own size.
  Shape order{};                ///< The axes as a chunk has them, the slowest first.
  FilterChain filters{};
  std::optional<FillValue> fill{};  ///< In this machine's byte order.
  std::string fill_text{};

  bool index_leads = false;
  bool index_has_checksum = false;
  bool index_is_swapped = false;

  std::vector<std::string> dims{};  ///< One for each axis, or none.
  Attributes attributes{};
  bool fill_marks_missing = false;  ///< Unless it is part of an image.
  std::string obstacle{};           ///< Why its values cannot be read, if they cannot.
};

/// Throws InputError with the cause alone.
ArrayMetadata parse_array(int version, const Json& document, const Json& attributes);

}  // namespace headrace::io::zarr
