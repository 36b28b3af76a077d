#include "io/formats/zarr/reader.hpp"

#include <cstring>

#include "core/geometry/grid.hpp"
#include "io/chunked/convert.hpp"
#include "io/chunked/sources.hpp"
#include "io/codecs/framing.hpp"
#include "io/formats/catalog.hpp"
#include "io/remote/download.hpp"
#include "io/store/reopenable.hpp"

namespace headrace::io::zarr {
namespace {

/// For each worker.
constexpr int most_open_files = 4;
constexpr std::int64_t most_text_bytes = 64 * MiB;

/// A remote chunk of up to this size is fetched with one request, before its size is known.
constexpr std::int64_t most_blind_bytes = 4 * MiB;

std::int64_t index_bytes(const ArrayMetadata& array) {
  return 16 * array.chunks_in_a_shard() + (array.index_has_checksum ? 4 : 0);
}

Tree::Likely likely_of(const ArrayMetadata& array) {
  if (!array.shards.empty()) return {index_bytes(array), !array.index_leads, true};
  const auto bytes = element_count(array.chunks) * array.item_bytes;
  return bytes > most_blind_bytes ? Tree::Likely{KiB, false, true}
                                  : Tree::Likely{bytes + bytes / 64 + KiB};
}

/// Of all the files that the array may have.
Tree::Keys keys_of(const std::string& prefix, const Chunking& array) {
  auto counts = array.shape;
  std::ranges::transform(counts, array.cells(), counts.begin(),
                         [](auto length, auto cell) { return ceil_div(length, cell); });
  return [=, next = std::int64_t{0}]() mutable -> std::optional<std::string> {
    if (next == element_count(counts)) return std::nullopt;
    auto element = unravel(next++, counts);
    std::ranges::transform(element, array.cells(), element.begin(), std::multiplies());
    return prefix + array.key(element);
  };
}

class ChunkFinder {
 public:
  ChunkFinder(ArrayPlace place, ArrayMetadata array)
      : place_(std::move(place)), array_(std::move(array)) {}
  ChunkFinder(const ChunkFinder&) = delete;
  ChunkFinder& operator=(const ChunkFinder&) = delete;
  ~ChunkFinder() {
    const std::scoped_lock lock(handles_mutex());
    for (const auto& entry : shards_) remove_from_handle_cache(entry.second.lock().get());
  }

  std::size_t locate(std::span<WantedChunk> batch) const {
    std::string key;
    std::shared_ptr<const Shard> shard;
    int files = 0;
    for (auto& wanted : batch) {
      const auto& origin = wanted.chunk.origin;
      if (const auto last = std::exchange(key, array_.key(origin)); key != last) {
        if (++files > most_open_files) return &wanted - batch.data();
        shard = at_chunk(origin, [&] { return open(key); });
      }
      wanted.stored = shard->chunk(array_.slot(origin));
    }
    return batch.size();
  }

  bool foresee(const Shape& origin, Needs& needs) const {
    const auto key = array_.key(origin);
    auto shard = known(key);
    if (!shard && !place_.tree->foresee(place_.prefix + key, likely_, needs)) return false;
    if (!shard) shard = at_chunk(origin, [&] { return open(key); });
    if (needs.held.empty() || needs.held.back() != shard) needs.held.push_back(shard);
    return true;
  }

 private:
  /// A file that is one chunk has no index.
  struct Shard {
    std::optional<StoredChunk> chunk(std::int64_t slot) const {
      if (!blob || (!index.empty() && index[2 * slot] == absent_chunk)) return std::nullopt;
      if (index.empty()) return StoredChunk{0, blob->bytes(), 0, blob};
      return StoredChunk{static_cast<std::int64_t>(index[2 * slot]),
                         static_cast<std::int64_t>(index[2 * slot + 1]), 0, blob};
    }

    BlobPtr blob;
    std::vector<std::uint64_t> index{};
  };

  std::shared_ptr<const Shard> known(const std::string& key) const {
    if (array_.shards.empty()) return nullptr;
    const std::scoped_lock lock(handles_mutex());
    const auto found = shards_.find(key);
    return found != shards_.end() ? found->second.lock() : nullptr;
  }

  std::shared_ptr<const Shard> open(const std::string& key) const {
    if (auto shard = known(key)) return shard;
    auto shard = std::make_shared<Shard>(Shard{place_.tree->find(place_.prefix + key, likely_)});
    if (shard->blob && shard->blob->bytes() == 0) fail<InputError>("its file {} is empty", key);
    if (array_.shards.empty() || !shard->blob) return shard;
    shard->index = about("its shard " + key, [&] { return read_index(*shard->blob, array_); });
    const std::scoped_lock lock(handles_mutex());
    std::erase_if(shards_, [](const auto& entry) { return entry.second.expired(); });
    if (shards_.emplace(key, shard).second) add_to_handle_cache(shard);
    return shard;
  }

  ArrayPlace place_;
  ArrayMetadata array_;
  Tree::Likely likely_ = likely_of(array_);
  mutable std::map<std::string, std::weak_ptr<const Shard>> shards_;
};

/// Of a decoded chunk's elements, in elements.
Shape chunk_pitches(const ArrayMetadata& array) {
  Shape steps(array.chunks.size());
  std::int64_t step = 1;
  for (auto axis = array.order.rbegin(); axis != array.order.rend(); ++axis)
    steps[*axis] = std::exchange(step, step * array.chunks[*axis]);
  return steps;
}

std::string text_from(Bytes item, const ArrayMetadata& array) {
  if (array.text == ArrayMetadata::Text::utf32) {
    std::u32string letters(item.size() / 4, 0);
    std::memcpy(letters.data(), item.data(), item.size());
    for (auto& letter : letters)
      letter = array.number.is_swapped ? __builtin_bswap32(letter) : letter;
    try {
      return std::filesystem::path(letters.erase(letters.find_last_not_of(U'\0') + 1)).string();
    } catch (const std::filesystem::filesystem_error&) {
      throw InputError("its text is not Unicode");
    }
  }
  std::string text(reinterpret_cast<const char*>(item.data()), item.size());
  return array.item_bytes == 0 ? text : text.erase(text.find_last_not_of('\0') + 1);
}

std::vector<std::string> texts_in(const StoredChunk& stored, const ArrayMetadata& array) {
  if (stored.bytes > most_text_bytes) throw InputError("it holds too much text");
  std::vector<std::byte> encoded(stored.bytes);
  stored.blob->reader()->read(stored.offset, encoded, Route::cached);
  for (std::vector<std::byte> spare(64 * KiB);; spare.resize(4 * spare.size())) {
    try {
      FrameReader items(array.filters.decode(encoded, 0, spare, {}));
      const auto count = element_count(array.chunks);
      const auto next_size = [&] {
        return array.item_bytes > 0 ? array.item_bytes : little_endian(items.take(4));
      };
      if (array.item_bytes == 0 && std::cmp_not_equal(next_size(), count))
        throw InputError("it holds another number of strings");
      std::vector<std::string> texts;
      while (std::ssize(texts) < count) texts.push_back(text_from(items.take(next_size()), array));
      return texts;
    } catch (const OutOfRoom&) {
      if (std::ssize(spare) > most_text_bytes) throw InputError("it holds too much text");
    }
  }
}

}  // namespace

std::vector<std::uint64_t> read_index(const Blob& shard, const ArrayMetadata& array) {
  std::vector<std::uint64_t> index(2 * array.chunks_in_a_shard());
  std::vector<std::byte> stored(index_bytes(array));
  if (shard.bytes() < std::ssize(stored)) throw InputError("it is too short to hold its index");
  shard.reader()->read(array.index_leads ? 0 : shard.bytes() - std::ssize(stored), stored,
                       Route::cached);
  if (array.index_has_checksum)
    about("its index is damaged or cut off", [&] { return crc32c_codec.decode({}, stored, {}); });
  std::memcpy(index.data(), stored.data(), 8 * index.size());
  for (auto& number : index) number = array.index_is_swapped ? __builtin_bswap64(number) : number;
  const std::uint64_t end = shard.bytes();
  for (std::size_t i = 0; i < index.size(); i += 2) {
    if ((index[i] != absent_chunk || index[i + 1] != absent_chunk) &&
        (index[i] > end || index[i + 1] > end - index[i]))
      throw InputError("it is truncated, or its index is damaged");
  }
  return index;
}

std::shared_ptr<const Source> array_source(const ArrayPlace& place, const ArrayMetadata& array) {
  const auto [dtype, is_swapped] = array.number;
  ArrayFormat format{
      {.dtype = dtype, .shape = array.shape, .chunks = array.chunks, .label = place.label},
      place.document,
      {0, chunk_pitches(array), width(dtype)},
      is_swapped};
  const bool is_dense = format.placement.pitches == pitches(array.chunks);
  for (auto& pitch : format.placement.pitches) pitch *= width(dtype);
  if (array.fill) {
    format.fill.assign(array.fill->begin(), array.fill->end());
    format.fill_placement = {0, Shape(array.shape.size()), width(dtype)};
    if (is_swapped) swap_bytes(std::array{dense_part(Box::whole({1}))}, format.fill.data(), dtype);
  }
  const auto finder = std::make_shared<const ChunkFinder>(place, array);
  return chunked_source(
      std::move(format),
      {.filters = array.filters,
       .bytes = byte_count(array.chunks, dtype),
       .locate = [finder](std::span<WantedChunk> batch) { return finder->locate(batch); },
       .is_dense = is_dense,
       .identity =
           [place, chunking = Chunking(array)] {
             return std::to_string(about(place.label, [&] {
               return place.tree->state(place.prefix, keys_of(place.prefix, chunking));
             }));
           },
       .foresee = std::bind_front(&ChunkFinder::foresee, finder)});
}

Texts read_texts(const ArrayPlace& place, const ArrayMetadata& array) {
  const auto most = most_text_bytes / std::max<std::int64_t>({array.item_bytes, sizeof(std::string),
                                                              std::ssize(array.fill_text)});
  if (std::max(element_count(array.shape), element_count(array.chunks)) > most) return nullptr;
  auto all =
      std::make_shared<std::vector<std::string>>(element_count(array.shape), array.fill_text);
  if (all->empty()) return all;
  const ChunkFinder finder(place, array);
  const auto [from, to] = std::pair(chunk_pitches(array), pitches(array.shape));
  for (const auto& cell :
       Grid::regular(array.shape, array.chunks).cells_in(Box::whole(array.shape))) {
    WantedChunk wanted{{cell.start, {}}};
    finder.locate({&wanted, 1});
    if (!wanted.stored) continue;
    auto texts = at_chunk(cell.start, [&] { return texts_in(*wanted.stored, array); });
    Shape at(cell.extent.size());
    do {
      (*all)[dot(cell.start, to) + dot(at, to)] = std::move(texts[dot(at, from)]);
    } while (advance(at, cell.extent, at.size()));
  }
  return all;
}

}  // namespace headrace::io::zarr
