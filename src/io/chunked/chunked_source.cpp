#include <fmt/ranges.h>

#include <algorithm>

#include "core/geometry/grid.hpp"
#include "io/chunked/sources.hpp"
#include "io/codecs/blocks.hpp"

namespace headrace::io {
namespace {

/// Chunks up to this size are found many at a time, and neighbours in the file are read at once.
constexpr std::int64_t small_chunk_bytes = 16 * KiB;
constexpr std::size_t most_in_a_batch = 256;

class ChunkedSource final : public BlobSource {
 public:
  ChunkedSource(ArrayFormat array, ChunkFormat chunks)
      : BlobSource(std::move(array)),
        chunks_(std::move(chunks)),
        decoding_bytes_(filtered() ? 2 * chunks_.filters.decoding_room_bytes(chunks_.bytes)
                                   : std::min(chunks_.bytes, gather_bytes)) {
    const auto names = chunks_.filters.names();
    array_.layout.codec_ns_per_byte = chunks_.filters.decode_ns_per_byte();
    array_.layout.method =
        fmt::format("chunks {}{}{}, read in parallel", to_string(array_.layout.chunks),
                    filtered() ? " with " : "", fmt::join(names, " + "));
    if (element_count(array_.layout.shape) == 0) return;

    const auto grid = Grid::regular(array_.layout.shape, array_.layout.chunks);
    if (chunks_.bytes <= small_chunk_bytes && grid.count() > 1)
      batch_bytes_ =
          std::min(gather_bytes, std::min(grid.count(), gather_bytes) * (chunks_.bytes + 64));
    // Those of a batch are read whole, whatever is wanted of them.
    if (batch_bytes_ > 0 && !filtered()) array_.layout.codec_ns_per_byte = 0.01;
    array_.layout.spare_bytes =
        decoding_bytes_ + batch_bytes_ + chunks_.filters.decoder_bytes(chunks_.bytes);
    if (chunks_.is_dense)
      array_.layout.coding =
          coding_of(chunks_.filters, layout().dtype, array_.swapped, chunks_.bytes);
    if (chunks_.is_dense && !array_.swapped)
      array_.layout.chunk_form = chunks_.filters.form(layout().dtype);
    if (chunks_.identity) return;
    array_.layout.stored_share =
        std::min(1.0, static_cast<double>(array_.blob->bytes()) /
                          static_cast<double>(grid.count()) / static_cast<double>(chunks_.bytes));
  }

  void identify(Digest& digest) const override {
    BlobSource::identify(digest);
    if (chunks_.identity) digest.add(chunks_.identity());
  }

  std::optional<std::int64_t> fetch(const Region& region, Packet& packet,
                                    Route route) const override {
    try {
      const auto ordered = order_all(region);
      auto chunks = chunks_of(region);
      const auto steps = pitches(array_.layout.chunks);
      const auto add = [&](const Part& part) { return packet.add_part(part, steps); };
      Reading reading{route};
      std::int64_t bytes = 0;
      for (std::size_t i = 0, located = 0; i < chunks.size(); ++i) {
        if (i == located) located += chunks_.locate(std::span(chunks).subspan(i));
        const auto [chunk, stored] = std::move(chunks[i]);
        if (!stored || !is_encoded_whole(chunk.origin, *stored)) return std::nullopt;
        const auto place = packet.add_chunk(stored->bytes);
        if (place.empty()) return std::nullopt;
        reading.read(blob_of(*stored), stored->offset, place);
        if (!list_blocks(chunks_.filters, array_.layout.coding.value(), place, packet) ||
            !std::ranges::all_of(chunk.parts, add))
          return std::nullopt;
        bytes += stored->bytes;
      }
      return bytes;
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  Bytes copy_chunk(const Shape& origin, std::span<std::byte> room, std::span<std::byte> spare,
                   Route route) const override {
    try {
      const Region region{{dense_part({origin, layout().chunks})}, element_count(layout().chunks)};
      const auto ordered = order_all(region);
      auto chunks = chunks_of(region);
      chunks_.locate(chunks);
      const auto& stored = chunks.at(0).stored;
      if (!stored || !is_encoded_whole(origin, *stored) || stored->bytes > std::ssize(room))
        return {};
      Reading{route}.read(blob_of(*stored), stored->offset, room.first(stored->bytes));
      return chunks_.filters.adopt(room, stored->bytes, chunks_.bytes,
                                   spare.first(decoding_bytes_));
    } catch (const InputError&) {
      return {};
    }
  }

  bool is_cached(const Region& element) const override {
    auto chunks = chunks_of(element);
    chunks_.locate(chunks);
    const auto& [chunk, stored] = chunks.at(0);
    if (!stored) return true;
    // As far into the stored bytes as the element is into the chunk.
    const auto share = static_cast<double>(dot(chunk.parts[0].start, array_.placement.pitches)) /
                       static_cast<double>(chunks_.bytes);
    return blob_of(*stored)->reader()->is_cached(
        stored->offset + static_cast<std::int64_t>(share * static_cast<double>(stored->bytes)));
  }

  void foresee(const Region& region, Needs& needs) const override {
    auto chunks = chunks_of(region);
    std::erase_if(chunks, [&](const WantedChunk& each) {
      return chunks_.foresee && !chunks_.foresee(each.chunk.origin, needs);
    });
    for (std::size_t i = 0, located = 0; i < chunks.size(); ++i) {
      if (i == located) located += chunks_.locate(std::span(chunks).subspan(i));
      const auto wanted = std::move(chunks[i]);
      if (!wanted.stored) continue;
      const auto add = [&](std::int64_t at, std::int64_t bytes) {
        blob_of(*wanted.stored)->foresee(wanted.stored->offset + at, bytes, needs);
      };
      if (is_plain(wanted.chunk.origin) && batch_bytes_ == 0) {
        for_each_stretch(array_.placement, wanted.chunk.parts, add);
      } else {
        add(0, std::min(wanted.stored->bytes, decoding_bytes_));
      }
    }
  }

 private:
  /// Keeps a blob's reader for a series of reads.
  struct Reading {
    void read(const BlobPtr& from, std::int64_t at, std::span<std::byte> into) {
      if (from != blob) reader = (blob = from)->reader();
      reader->read(at, into, route);
    }

    Route route;
    BlobPtr blob{};
    std::shared_ptr<const ByteReader> reader{};
  };

  const BlobPtr& blob_of(const StoredChunk& stored) const {
    return stored.blob ? stored.blob : array_.blob;
  }
  bool filtered() const { return !chunks_.filters.filters().empty(); }

  /// Edge chunks that are stored unfiltered do not say so in their mask.
  bool is_plain(const Shape& origin) const {
    for (std::size_t axis = 0; chunks_.are_edges_plain && axis < origin.size(); ++axis) {
      if (origin[axis] + array_.layout.chunks[axis] > array_.layout.shape[axis]) return true;
    }
    return !filtered();
  }

  bool is_encoded_whole(const Shape& origin, const StoredChunk& stored) const {
    return stored.skipped_filters == 0 && stored.cut_bytes == 0 && !is_plain(origin);
  }

  std::vector<WantedChunk> chunks_of(const Region& region) const {
    std::vector<WantedChunk> chunks;
    for_each_chunk(region, array_.layout.chunks,
                   [&](const ChunkParts& chunk) { chunks.push_back({chunk}); });
    return chunks;
  }

  void require_whole(const StoredChunk& stored, std::int64_t bytes) const {
    if (bytes > chunks_.bytes || bytes < chunks_.bytes - stored.cut_bytes)
      fail<InputError>("it holds {} bytes instead of {}", bytes, chunks_.bytes - stored.cut_bytes);
  }

  void decode(const WantedChunk& wanted, Bytes bytes, std::byte* to,
              std::span<std::byte> spare) const {
    const auto target =
        is_plain(wanted.chunk.origin)
            ? std::span<std::byte>()
            : direct_target(array_.placement, chunks_.bytes, wanted.chunk.parts, to);
    if (!is_plain(wanted.chunk.origin))
      bytes = chunks_.filters.decode(bytes, wanted.stored->skipped_filters, spare, target);
    require_whole(*wanted.stored, std::ssize(bytes));
    if (bytes.data() != target.data())
      gather(bytes.data(), array_.placement, wanted.chunk.parts, to);
  }

  std::int64_t read_one(Reading& reading, const WantedChunk& wanted, std::byte* to,
                        std::span<std::byte> spare) const {
    if (!wanted.stored) {
      fill(wanted.chunk.parts, to);
      return 0;
    }
    const auto& stored = *wanted.stored;
    const ReadBytes read = [&](auto at, auto into) {
      reading.read(blob_of(stored), stored.offset + at, into);
    };
    if (is_plain(wanted.chunk.origin)) {
      require_whole(stored, stored.bytes);
      return read_flat(read, array_.placement, wanted.chunk.parts, to, spare);
    }
    if (stored.bytes > decoding_bytes_) {
      fail<InputError>("its stored size, {} bytes, is far more than its {} bytes of data",
                       stored.bytes, chunks_.bytes);
    }
    if (const auto held = blob_of(stored)->borrow(stored.offset, stored.bytes)) {
      decode(wanted, Bytes(held.get(), stored.bytes), to, spare);
      return stored.bytes;
    }
    // Only blocks of a few bytes make a chunk outgrow its room, so the budget does not plan for it.
    std::vector<std::byte> oversize(stored.bytes > decoding_bytes_ / 2 ? stored.bytes : 0);
    const auto encoded = oversize.empty() ? spare.first(stored.bytes) : std::span(oversize);
    read(0, encoded);
    decode(wanted, encoded, to, spare);
    return stored.bytes;
  }

  /// How many of the first chunks, which are in the order of the file, one read can fetch.
  std::size_t neighbours(std::span<const WantedChunk> batch) const {
    std::size_t count = 0;
    for (; count < batch.size() && batch[count].stored; ++count) {
      const auto& next = *batch[count].stored;
      const auto& last = *batch[std::max<std::size_t>(count, 1) - 1].stored;
      const auto gap = count == 0 ? 0 : next.offset - last.offset - last.bytes;
      const auto end = next.offset + next.bytes;
      if (next.blob != last.blob || gap < 0 || gap > gap_bytes || end > blob_of(next)->bytes() ||
          end - batch[0].stored->offset > batch_bytes_)
        break;
    }
    return count;
  }

  std::int64_t read_batch(std::span<WantedChunk> batch, std::byte* to, std::span<std::byte> spare,
                          Route route) const {
    std::ranges::sort(batch, {}, [](const WantedChunk& each) {
      return std::pair(each.stored ? reinterpret_cast<std::uintptr_t>(each.stored->blob.get()) : 0,
                       each.stored ? each.stored->offset : -1);
    });
    Reading reading{route};
    const auto decoding = spare.first(decoding_bytes_);
    std::int64_t bytes = 0;
    for (std::size_t count = 0; !batch.empty(); batch = batch.subspan(count)) {
      count = std::max<std::size_t>(1, neighbours(batch));
      const auto& origin = batch[0].chunk.origin;
      if (count == 1) {
        bytes += at_chunk(origin, [&] { return read_one(reading, batch[0], to, decoding); });
        continue;
      }
      const auto first = batch[0].stored->offset;
      const auto& last = *batch[count - 1].stored;
      const auto fetched = spare.subspan(decoding_bytes_, last.offset + last.bytes - first);
      at_chunk(origin, [&] { reading.read(blob_of(last), first, fetched); });
      for (const auto& each : batch.first(count)) {
        at_chunk(each.chunk.origin, [&] {
          decode(each, fetched.subspan(each.stored->offset - first, each.stored->bytes), to,
                 decoding);
        });
        bytes += each.stored->bytes;
      }
    }
    return bytes;
  }

  std::int64_t read_stored(const Region& region, std::byte* to, std::span<std::byte> spare,
                           Route route) const override {
    // Entries are reused, and keep their memory.
    std::vector<WantedChunk> batch;
    std::size_t count = 0;
    std::int64_t bytes = 0;
    const auto flush = [&] {
      for (auto rest = std::span(batch).first(std::exchange(count, 0)); !rest.empty();) {
        const auto located = rest.first(chunks_.locate(rest));
        bytes += read_batch(located, to, spare, route);
        for (auto& each : located) each.stored.reset();
        rest = rest.subspan(located.size());
      }
    };
    for_each_chunk(region, array_.layout.chunks, [&](const ChunkParts& chunk) {
      if (count == batch.size()) batch.emplace_back();
      batch[count].chunk = chunk;
      if (++count == most_in_a_batch) flush();
    });
    if (count > 0) flush();
    return bytes;
  }

  ChunkFormat chunks_;
  std::int64_t decoding_bytes_;
  std::int64_t batch_bytes_ = 0;
};

}  // namespace

std::shared_ptr<const Source> chunked_source(ArrayFormat array, ChunkFormat chunks) {
  return std::make_shared<ChunkedSource>(std::move(array), std::move(chunks));
}

}  // namespace headrace::io
