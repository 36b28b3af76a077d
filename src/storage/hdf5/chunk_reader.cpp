#include <fmt/ranges.h>

#include "storage/flat.hpp"
#include "storage/hdf5/locate.hpp"
#include "storage/hdf5/readers.hpp"

namespace headrace::storage::hdf5 {
namespace {

class ChunkReader final : public DatasetReader {
 public:
  ChunkReader(Dataset dataset, ElementType element)
      : DatasetReader(std::move(dataset), std::move(element)),
        chunk_bytes_(element_count(layout_.chunks) * item_bytes_),
        pitches_(pitches(layout_.chunks)) {
    const auto names = dataset_.pipeline.names();
    layout_.codec_ns_per_byte = dataset_.pipeline.decode_ns_per_byte();
    layout_.scratch_bytes =
        filtered() ? 2 * Pipeline::room_bytes(chunk_bytes_) : std::min(chunk_bytes_, gather_bytes);
    layout_.method = fmt::format("chunks {}{}{}, read in parallel", to_string(layout_.chunks),
                                 filtered() ? " with " : "", fmt::join(names, " + "));
    unsigned options = 0;
    check(H5Pget_chunk_opts(dataset_.creation, &options), layout_.label);
    edges_unfiltered_ = (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) != 0;
  }

 private:
  bool filtered() const { return !dataset_.pipeline.filters().empty(); }

  /// Edge chunks that are stored unfiltered do not say so in their mask.
  bool is_plain(const Shape& origin) const {
    for (std::size_t axis = 0; edges_unfiltered_ && axis < origin.size(); ++axis) {
      if (origin[axis] + layout_.chunks[axis] > layout_.shape[axis]) return true;
    }
    return !filtered();
  }

  /// Where the chunk can be decoded to directly, if it is wanted whole and in one stretch.
  std::span<std::byte> target_for(const ChunkParts& chunk, std::byte* to) const {
    if (chunk.parts.size() != 1) return {};
    const auto loops = loops_of(chunk.parts[0], pitches_);
    if (loops[0].from != 1 || loops[0].to != 1 || loops.size() != 1 ||
        loops[0].count * item_bytes_ != chunk_bytes_)
      return {};
    return {to + chunk.parts[0].offset * item_bytes_, static_cast<std::size_t>(chunk_bytes_)};
  }

  void require_whole(std::int64_t bytes) const {
    if (bytes != chunk_bytes_)
      fail<InputError>("it holds {} bytes instead of {}", bytes, chunk_bytes_);
  }

  std::int64_t read_chunk(const ChunkParts& chunk, std::byte* to,
                          std::span<std::byte> scratch) const {
    const auto stored = locate_chunk(dataset_.id, chunk.origin);
    if (!stored) {
      fill(chunk.parts, to);
      return 0;
    }
    if (is_plain(chunk.origin)) {
      require_whole(stored->bytes);
      return FlatArray{file_, stored->offset, layout_.chunks, item_bytes_}.read(chunk.parts, to,
                                                                                scratch);
    }
    if (stored->bytes > 2 * Pipeline::room_bytes(chunk_bytes_)) {
      fail<InputError>("its stored size, {} bytes, is far more than its {} bytes of data",
                       stored->bytes, chunk_bytes_);
    }
    // Only blocks of a few bytes make a chunk outgrow its room, so the budget does not plan for it.
    std::vector<std::byte> oversize(
        stored->bytes > Pipeline::room_bytes(chunk_bytes_) ? stored->bytes : 0);
    const auto encoded = oversize.empty() ? scratch.first(stored->bytes) : std::span(oversize);
    file_.read(stored->offset, encoded);
    const auto target = target_for(chunk, to);
    const auto decoded = dataset_.pipeline.decode(encoded, stored->skipped_filters,
                                                  scratch.first(layout_.scratch_bytes), target);
    require_whole(std::ssize(decoded));
    if (decoded.data() != target.data())
      gather(decoded.data(), layout_.chunks, item_bytes_, chunk.parts, to);
    return stored->bytes;
  }

  std::int64_t read_stored(const Region& region, std::byte* to,
                           std::span<std::byte> scratch) const override {
    return read_chunks(region,
                       [&](const ChunkParts& chunk) { return read_chunk(chunk, to, scratch); });
  }

  std::int64_t chunk_bytes_;
  Shape pitches_;
  bool edges_unfiltered_ = false;
};

}  // namespace

std::shared_ptr<Source> chunk_reader(Dataset dataset, ElementType element) {
  return std::make_shared<ChunkReader>(std::move(dataset), std::move(element));
}

}  // namespace headrace::storage::hdf5
