#include <fmt/ranges.h>

#include <algorithm>

#include "core/geometry/grid.hpp"
#include "io/codecs/blocks.hpp"
#include "io/formats/hdf5/driver.hpp"
#include "io/formats/hdf5/read/readers.hpp"

namespace headrace::io::hdf5 {
namespace {

/// Chunks up to this size are found many at a time, and neighbours in the file are read at once.
constexpr std::int64_t small_chunk_bytes = 16 * KiB;
constexpr std::size_t most_in_a_batch = 256;
/// A lent dataset of this few chunks notes where they all are, and so never needs libhdf5 again.
constexpr std::int64_t most_noted_chunks = 32;

class ChunkReader final : public DatasetReader {
 public:
  ChunkReader(const Request& request, const Field& field)
      : DatasetReader(request, field),
        pipeline_(request.dataset->pipeline),
        chunk_bytes_(element_count(request.dataset->chunks) * field.record_bytes),
        placement_(placement_in(request.dataset->chunks, field)),
        decoding_bytes_(filtered() ? 2 * pipeline_.decoding_room_bytes(chunk_bytes_)
                                   : std::min(chunk_bytes_, gather_bytes)),
        dataset_(hold(request)) {
    const auto names = pipeline_.names();
    layout_.codec_ns_per_byte = pipeline_.decode_ns_per_byte();
    layout_.method = fmt::format("chunks {}{}{}, read in parallel", to_string(layout_.chunks),
                                 filtered() ? " with " : "", fmt::join(names, " + "));
    unsigned options = 0;
    check(H5Pget_chunk_opts(request.dataset->creation, &options), layout_.label);
    edges_unfiltered_ = (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0;
    if (element_count(layout_.shape) == 0) return;

    const auto grid = Grid::regular(layout_.shape, layout_.chunks);
    if (chunk_bytes_ <= small_chunk_bytes && grid.count() > 1)
      batch_bytes_ =
          std::min(gather_bytes, std::min(grid.count(), gather_bytes) * (chunk_bytes_ + 64));
    layout_.spare_bytes = decoding_bytes_ + batch_bytes_;
    if (request.tenure == Tenure::lent && grid.count() <= most_noted_chunks) note_chunks(grid);
    if (request.members.empty() && field.inner.empty() &&
        field.record_bytes == width(layout_.dtype))
      layout_.coding =
          coding_of(pipeline_, layout_.dtype, field.encoding == Encoding::swapped, chunk_bytes_);
    layout_.stored_share =
        std::min(1.0, static_cast<double>(file_.bytes()) / static_cast<double>(grid.count()) /
                          static_cast<double>(chunk_bytes_));
  }

  std::optional<std::int64_t> fetch(const Region& region, Packet& packet,
                                    Route route) const override {
    try {
      const auto chunks = located(region);
      const auto file = file_.get();
      const auto steps = pitches(layout_.chunks);
      std::int64_t bytes = 0;
      for (const auto& [chunk, stored] : chunks) {
        if (!stored || stored->skipped_filters != 0 || is_plain(chunk.origin)) return std::nullopt;
        const auto place = packet.add_chunk(stored->bytes);
        if (place.empty()) return std::nullopt;
        file->read(stored->offset, place, route);
        const auto add = [&](const Part& part) { return packet.add_part(part, steps); };
        if (!list_blocks(pipeline_, layout_.coding.value(), place, packet) ||
            !std::ranges::all_of(chunk.parts, add))
          return std::nullopt;
        bytes += stored->bytes;
      }
      return bytes;
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  bool is_cached(const Region& element) const override {
    const auto chunks = located(element);
    const auto& [chunk, stored] = chunks.at(0);
    if (!stored) return true;
    // As far into the stored bytes as the element is into the chunk.
    const auto share = static_cast<double>(dot(chunk.parts[0].start, placement_.pitches)) /
                       static_cast<double>(chunk_bytes_);
    return file_.get()->is_cached(
        stored->offset + static_cast<std::int64_t>(share * static_cast<double>(stored->bytes)));
  }

 private:
  struct Wanted {
    ChunkParts chunk;
    std::optional<StoredChunk> stored{};
  };

  bool filtered() const { return !pipeline_.filters().empty(); }

  /// Edge chunks that are stored unfiltered do not say so in their mask.
  bool is_plain(const Shape& origin) const {
    for (std::size_t axis = 0; edges_unfiltered_ && axis < origin.size(); ++axis) {
      if (origin[axis] + layout_.chunks[axis] > layout_.shape[axis]) return true;
    }
    return !filtered();
  }

  void note_chunks(const Grid& grid) {
    try {
      for (const auto& cell : grid.cells_in(Box::whole(layout_.shape)))
        noted_.push_back(locate_chunk(dataset_.get()->id, cell.start));
    } catch (const InputError&) {
      noted_.clear();  // It is reported if that chunk is read.
    }
  }

  void locate(std::span<Wanted> batch) const {
    if (noted_.empty()) {
      const Lock lock;
      const auto dataset = dataset_.get();
      for (auto& [chunk, stored] : batch)
        stored = at_chunk(chunk.origin, [&, &origin = chunk.origin] {
          return locate_chunk(dataset->id, origin);
        });
      return;
    }
    for (auto& [chunk, stored] : batch) {
      std::int64_t number = 0;
      for (std::size_t axis = 0; axis < layout_.shape.size(); ++axis)
        number = number * ceil_div(layout_.shape[axis], layout_.chunks[axis]) +
                 chunk.origin[axis] / layout_.chunks[axis];
      stored = noted_[number];
    }
  }

  std::vector<Wanted> located(const Region& region) const {
    std::vector<Wanted> chunks;
    for_each_chunk(region, layout_.chunks,
                   [&](const ChunkParts& chunk) { chunks.push_back({chunk}); });
    locate(chunks);
    return chunks;
  }

  /// Where the chunk can be decoded to directly, if it is wanted whole and in one stretch.
  std::span<std::byte> target_for(const ChunkParts& chunk, std::byte* to) const {
    if (chunk.parts.size() != 1 ||
        element_count(chunk.parts[0]) * placement_.item_bytes != chunk_bytes_)
      return {};
    const auto loops = loops_of(chunk.parts[0], placement_.pitches);
    if (loops.size() != 1 || loops[0].from != placement_.item_bytes || loops[0].to != 1) return {};
    return {to + chunk.parts[0].offset * placement_.item_bytes,
            static_cast<std::size_t>(chunk_bytes_)};
  }

  void require_whole(std::int64_t bytes) const {
    if (bytes != chunk_bytes_)
      fail<InputError>("it holds {} bytes instead of {}", bytes, chunk_bytes_);
  }

  void decode(const Wanted& wanted, Bytes bytes, std::byte* to, std::span<std::byte> spare) const {
    const auto target =
        is_plain(wanted.chunk.origin) ? std::span<std::byte>() : target_for(wanted.chunk, to);
    if (!is_plain(wanted.chunk.origin))
      bytes = pipeline_.decode(bytes, wanted.stored->skipped_filters, spare, target);
    require_whole(std::ssize(bytes));
    if (bytes.data() != target.data()) gather(bytes.data(), placement_, wanted.chunk.parts, to);
  }

  std::int64_t read_one(const ReadBytes& read, const Wanted& wanted, std::byte* to,
                        std::span<std::byte> spare) const {
    if (!wanted.stored) {
      fill(wanted.chunk.parts, to);
      return 0;
    }
    const auto& stored = *wanted.stored;
    if (is_plain(wanted.chunk.origin)) {
      require_whole(stored.bytes);
      return read_flat([&](auto at, auto into) { read(stored.offset + at, into); }, placement_,
                       wanted.chunk.parts, to, spare);
    }
    if (stored.bytes > decoding_bytes_) {
      fail<InputError>("its stored size, {} bytes, is far more than its {} bytes of data",
                       stored.bytes, chunk_bytes_);
    }
    // Only blocks of a few bytes make a chunk outgrow its room, so the budget does not plan for it.
    std::vector<std::byte> oversize(stored.bytes > decoding_bytes_ / 2 ? stored.bytes : 0);
    const auto encoded = oversize.empty() ? spare.first(stored.bytes) : std::span(oversize);
    read(stored.offset, encoded);
    decode(wanted, encoded, to, spare);
    return stored.bytes;
  }

  /// How many of the first chunks, which are in the order of the file, one read can fetch.
  std::size_t neighbours(std::span<const Wanted> batch) const {
    std::size_t count = 0;
    for (; count < batch.size() && batch[count].stored; ++count) {
      const auto& next = *batch[count].stored;
      const auto& last = *batch[std::max<std::size_t>(count, 1) - 1].stored;
      const auto gap = count == 0 ? 0 : next.offset - last.offset - last.bytes;
      const auto end = next.offset + next.bytes;
      if (gap < 0 || gap > gap_bytes || end > file_.bytes() ||
          end - batch[0].stored->offset > batch_bytes_)
        break;
    }
    return count;
  }

  std::int64_t read_batch(std::span<Wanted> batch, std::byte* to, std::span<std::byte> spare,
                          Route route) const {
    locate(batch);
    std::ranges::sort(batch, {},
                      [](const Wanted& each) { return each.stored ? each.stored->offset : -1; });
    const auto file = file_.get();
    const ReadBytes read = [&](auto at, auto into) { file->read(at, into, route); };
    const auto decoding = spare.first(decoding_bytes_);
    std::int64_t bytes = 0;
    for (std::size_t count = 0; !batch.empty(); batch = batch.subspan(count)) {
      count = std::max<std::size_t>(1, neighbours(batch));
      const auto& origin = batch[0].chunk.origin;
      if (count == 1) {
        bytes += at_chunk(origin, [&] { return read_one(read, batch[0], to, decoding); });
        continue;
      }
      const auto first = batch[0].stored->offset;
      const auto& last = *batch[count - 1].stored;
      const auto fetched = spare.subspan(decoding_bytes_, last.offset + last.bytes - first);
      at_chunk(origin, [&] { read(first, fetched); });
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
    std::vector<Wanted> batch;
    std::size_t count = 0;
    std::int64_t bytes = 0;
    const auto flush = [&] {
      bytes += read_batch(std::span(batch).first(std::exchange(count, 0)), to, spare, route);
    };
    for_each_chunk(region, layout_.chunks, [&](const ChunkParts& chunk) {
      if (count == batch.size()) batch.emplace_back();
      batch[count].chunk = chunk;
      if (++count == most_in_a_batch) flush();
    });
    if (count > 0) flush();
    return bytes;
  }

  FilterChain pipeline_;
  std::int64_t chunk_bytes_;
  Placement placement_;
  std::int64_t decoding_bytes_;
  std::int64_t batch_bytes_ = 0;
  bool edges_unfiltered_ = false;
  Held<Dataset> dataset_;
  std::vector<std::optional<StoredChunk>> noted_;
};

}  // namespace

std::shared_ptr<const Source> chunk_reader(const Request& request, const Field& field) {
  return std::make_shared<ChunkReader>(request, field);
}

}  // namespace headrace::io::hdf5
