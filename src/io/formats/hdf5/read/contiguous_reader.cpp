#include <algorithm>
#include <list>

#include "io/formats/hdf5/read/readers.hpp"

namespace headrace::io::hdf5 {
namespace {

class ContiguousReader final : public DatasetReader {
 public:
  ContiguousReader(const Request& request, const Field& field)
      : DatasetReader(request, field), placement_(placement_in(*request.dataset->shape, field)) {
    const auto& dataset = *request.dataset;
    const auto bytes = element_count(*dataset.shape) * field.record_bytes;
    layout_.spare_bytes = std::min(bytes, gather_bytes);
    layout_.method = "contiguous, read in parallel";
    if (bytes == 0) return;
    if (H5Pget_external_count(dataset.creation) > 0) {
      add_external_files(dataset, bytes);
      return;
    }
    // Behind a user block, the offset of a dataset that was never written looks like a real one.
    H5D_space_status_t status = H5D_SPACE_STATUS_ERROR;
    check(H5Dget_space_status(dataset.id, &status), layout_.label);
    if (status != H5D_SPACE_STATUS_NOT_ALLOCATED)
      add_extent(file_, static_cast<std::int64_t>(H5Dget_offset(dataset.id)), bytes, "the file");
  }

  void check_unchanged() const override {
    file_.check_unchanged();
    for (const auto& file : external_) file.check_unchanged();
  }

  void identify(Digest& digest) const override {
    DatasetReader::identify(digest);
    for (const auto& file : external_) digest.add(file.identity());
  }

  bool is_cached(const Region& element) const override {
    if (extents_.empty()) return true;
    const auto at = placement_.offset + dot(element.parts[0].start, placement_.pitches);
    const auto extent = std::ranges::upper_bound(extents_, at, {}, &Extent::end);
    return extent->file->get()->is_cached(at + extent->shift);
  }

 private:
  /// Some of the dataset's bytes, up to `end`, which lie in one file.
  struct Extent {
    const InputFile* file;
    std::int64_t shift;  ///< From an offset in the dataset to one in the file.
    std::int64_t end;
  };

  std::int64_t covered() const { return extents_.empty() ? 0 : extents_.back().end; }

  void add_extent(const InputFile& file, std::int64_t offset, std::int64_t bytes,
                  std::string_view name) {
    if (offset < 0 || offset > file.bytes() - bytes) {
      fail<InputError>("{}: {} is truncated or damaged: its data would lie past the end",
                       layout_.label, name);
    }
    extents_.push_back({&file, offset - covered(), covered() + bytes});
  }

  /// libhdf5 would read zeros past the end of one, and would not look beside the HDF5 file.
  void add_external_files(const Dataset& dataset, std::int64_t bytes) {
    for (unsigned i = 0; covered() < bytes; ++i) {
      std::string name(4096, '\0');
      off_t offset = 0;
      hsize_t size = 0;
      check(H5Pget_external(dataset.creation, i, name.size() - 1, name.data(), &offset, &size),
            layout_.label);
      if (size == 0) continue;
      const auto path = find_referred(name.c_str(), file_of(dataset.id), "HDF5_EXTFILE_PREFIX");
      const auto label = fmt::format("its external file {}", printable(path.string()));
      if (!Stamp::of(path)) fail<InputError>("{}: {} is missing", layout_.label, label);
      add_extent(external_.emplace_back(path, InputFile::open(path), Tenure::lent,
                                        printable(path.string())),
                 offset, static_cast<std::int64_t>(std::min<hsize_t>(size, bytes - covered())),
                 label);
    }
  }

  std::int64_t read_stored(const Region& region, std::byte* to, std::span<std::byte> spare,
                           Route route) const override {
    if (extents_.empty()) {
      fill(region.parts, to);
      return 0;
    }
    std::shared_ptr<const Readable> open;
    const Extent* opened = nullptr;
    const auto read = [&](std::int64_t at, std::span<std::byte> into) {
      for (auto extent = std::ranges::upper_bound(extents_, at, {}, &Extent::end); !into.empty();
           ++extent) {
        if (std::exchange(opened, &*extent) != &*extent) open = extent->file->get();
        const auto bytes = std::min(std::ssize(into), extent->end - at);
        open->read(at + extent->shift, into.first(bytes), route);
        at += bytes;
        into = into.subspan(bytes);
      }
    };
    return read_flat(read, placement_, region.parts, to, spare);
  }

  Placement placement_;
  std::list<InputFile> external_;
  std::vector<Extent> extents_;
};

}  // namespace

std::shared_ptr<const Source> contiguous_reader(const Request& request, const Field& field) {
  return std::make_shared<ContiguousReader>(request, field);
}

}  // namespace headrace::io::hdf5
