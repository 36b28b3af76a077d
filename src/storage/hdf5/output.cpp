#include "storage/hdf5/output.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/grid.hpp"
#include "storage/flat.hpp"
#include "storage/hdf5/filters.hpp"
#include "storage/hdf5/types.hpp"

namespace headrace::storage::hdf5 {
namespace {

/// Writes around libhdf5, to the space that it set aside.
class ContiguousSink final : public Sink {
 public:
  ContiguousSink(const File& file, std::int64_t offset, const OutputDataset& dataset)
      : file_(file), offset_(offset), item_bytes_(width(dataset.dtype)) {
    const auto end = offset + dataset.bytes();
    file.reserve(end);
    if (dataset.mapped) mapping_ = Mapping::create(file, end, round_up(offset, huge_page_bytes));
  }

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> /*scratch*/) override {
    return FlatArray{file_, offset_, space, item_bytes_, mapping_.get()}.write(box, from);
  }

 private:
  const File& file_;
  std::int64_t offset_;
  std::int64_t item_bytes_;
  std::unique_ptr<Mapping> mapping_;
};

/// Encodes in the calling thread, and hands libhdf5 finished chunks.
class ChunkSink final : public Sink {
 public:
  ChunkSink(hid_t id, OutputDataset dataset, std::string label)
      : id_(id), dataset_(std::move(dataset)), label_(std::move(label)) {}

  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> scratch) override {
    const auto chunk_bytes = element_count(dataset_.chunks) * width(dataset_.dtype);
    scratch = scratch.first(2 * Pipeline::room_bytes(chunk_bytes));
    std::int64_t stored = 0;
    for (const auto& cell : Grid::regular(space, dataset_.chunks).cells_in(box)) {
      const Bytes chunk(packed(box, from, cell, scratch.first(chunk_bytes)), chunk_bytes);
      const auto encoded = dataset_.pipeline.encode(chunk, scratch);
      const auto origin = to_sizes(cell.start);
      const Lock lock;
      check<ResourceError>(
          H5Dwrite_chunk(id_, H5P_DEFAULT, 0, origin.data(), encoded.size(), encoded.data()),
          label_);
      stored += std::ssize(encoded);
    }
    return stored;
  }

 private:
  /// One cell of the box as a whole chunk: in place if it lies so, else copied to `room`.
  const std::byte* packed(const Box& box, const std::byte* from, const Box& cell,
                          std::span<std::byte> room) const {
    const auto item = width(dataset_.dtype);
    const auto box_pitches = pitches(box.extent);
    const auto chunk_pitches = pitches(dataset_.chunks);
    from += (dot(cell.start, box_pitches) - dot(box.start, box_pitches)) * item;
    std::vector<Stride> loops;
    for (std::size_t axis = 0; axis < cell.extent.size(); ++axis) {
      loops.push_back({cell.extent[axis], box_pitches[axis], chunk_pitches[axis]});
    }
    loops = simplify(std::move(loops));
    const bool whole = cell.extent == dataset_.chunks;
    if (whole && loops[0].from == 1) return from;
    if (!whole) std::ranges::fill(room, std::byte{});
    copy_strided(from, room.data(), loops, item);
    return room.data();
  }

  hid_t id_;
  OutputDataset dataset_;
  std::string label_;
};

Handle create_dataset(hid_t file, const OutputDataset& dataset, std::string_view label) {
  const auto shape = to_sizes(dataset.shape);
  const auto rank = static_cast<int>(shape.size());
  const Handle space(H5Screate_simple(rank, shape.data(), nullptr));
  const Handle links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(links, 1);
  H5Pset_char_encoding(links, H5T_CSET_UTF8);
  const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_obj_track_times(creation, false);
  if (dataset.chunks.empty()) {
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  } else {
    check<ResourceError>(H5Pset_chunk(creation, rank, to_sizes(dataset.chunks).data()), label);
  }
  for (const auto& filter : dataset.pipeline.filters()) {
    check<ResourceError>(H5Pset_filter(creation, filter.id, H5Z_FLAG_OPTIONAL,
                                       filter.parameters.size(), filter.parameters.data()),
                         label);
  }
  return Handle(check<ResourceError>(H5Dcreate2(file, dataset.path.c_str(), type_for(dataset.dtype),
                                                space, links, creation, H5P_DEFAULT),
                                     label));
}

}  // namespace

Layout OutputDataset::layout(const std::filesystem::path& file) const {
  Layout result{.dtype = dtype,
                .shape = shape,
                .chunks = chunks,
                .label = printable(fmt::format("{}:{}", file.string(), path)),
                .method = "contiguous"};
  if (mapped) result.scratch_bytes = result.page_bytes = huge_page_bytes;
  if (chunks.empty()) return result;
  result.codec_ns_per_byte = pipeline.encode_ns_per_byte();
  const auto chunk_bytes = element_count(chunks) * width(dtype);
  result.scratch_bytes =
      2 * Pipeline::room_bytes(chunk_bytes) + pipeline.encoder_bytes(chunk_bytes);
  const auto names = pipeline.names();
  result.method = fmt::format("chunks {} with {}, encoded in parallel", to_string(chunks),
                              fmt::join(names, " + "));
  return result;
}

std::string normal_path(std::string_view path) {
  std::string normal;
  for (const auto& name : std::filesystem::path(path).relative_path()) {
    if (!name.empty() && name != ".") normal += "/" + name.string();
  }
  if (normal.empty() || (normal + '/').find("/../") != std::string::npos ||
      normal.find('\0') != std::string::npos) {
    fail<ProgramError>("'{}' cannot be the name of a dataset", printable(path));
  }
  return normal;
}

struct OutputFile::Open {
  std::string label;
  Handle file;
  std::vector<Handle> datasets;
};

OutputFile::OutputFile(const std::filesystem::path& path,
                       const std::vector<OutputDataset>& datasets)
    : pending_(path), open_(std::make_unique<Open>()) {
  const auto& label = open_->label = printable(path.string()) + ": cannot be written";
  const Lock lock;
  register_filters();
  const auto access = file_access();
  H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18);
  H5Pset_alignment(access, large_dataset_bytes, huge_page_bytes);
  open_->file = Handle(check<ResourceError>(
      H5Fcreate(pending_.temporary_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access), label));
  std::int64_t contiguous_bytes = 0;
  for (const auto& dataset : datasets) {
    contiguous_bytes = std::min(contiguous_bytes + (dataset.chunks.empty() ? dataset.bytes() : 0),
                                std::int64_t{1} << 62);
  }
  require_space(folder_of(path), contiguous_bytes, printable(path.string()));
  for (const auto& dataset : datasets) {
    const auto& id = open_->datasets.emplace_back(create_dataset(open_->file, dataset, label));
    if (!dataset.chunks.empty()) {
      sinks_.push_back(std::make_unique<ChunkSink>(id, dataset, label));
      continue;
    }
    const auto offset =
        dataset.bytes() == 0
            ? 0
            : check<ResourceError>(static_cast<std::int64_t>(H5Dget_offset(id)), label);
    sinks_.push_back(std::make_unique<ContiguousSink>(pending_.file(), offset, dataset));
  }
}

OutputFile::~OutputFile() = default;

void OutputFile::finish() {
  sinks_.clear();
  {
    const Lock lock;
    for (auto& dataset : open_->datasets)
      check<ResourceError>(H5Dclose(dataset.release()), open_->label);
    check<ResourceError>(H5Fclose(open_->file.release()), open_->label);
  }
  pending_.file().close();
}

}  // namespace headrace::storage::hdf5
