// The ways to read a dataset. The lock must be held while one is made.
#pragma once

#include <memory>

#include "core/source.hpp"
#include "storage/file.hpp"
#include "storage/hdf5/dataset.hpp"

namespace headrace::storage::hdf5 {

/// What all of them share: the open dataset, its own file, and the elements' final form.
class DatasetReader : public Source {
 public:
  const Layout& layout() const final { return layout_; }
  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> scratch) const final;
  void check_unchanged() const final;

 protected:
  DatasetReader(Dataset dataset, ElementType element);

  /// Leaves the elements as `element_.encoding` says.
  virtual std::int64_t read_stored(const Region& region, std::byte* to,
                                   std::span<std::byte> scratch) const = 0;

  /// Sets the parts to the value of elements that were never written.
  void fill(std::span<const Part> parts, std::byte* to) const;

  /// Calls `read` for each chunk, adds up the bytes that it returns, and names a chunk that fails.
  std::int64_t read_chunks(const Region& region,
                           const std::function<std::int64_t(const ChunkParts&)>& read) const;

  Dataset dataset_;
  ElementType element_;
  Layout layout_;
  std::int64_t item_bytes_;
  File file_;

 private:
  struct stat opened_;
  std::array<std::byte, 16> fill_{};
};

/// By parallel pread.
std::shared_ptr<Source> contiguous_reader(Dataset dataset, ElementType element);
/// By parallel pread and our own codecs.
std::shared_ptr<Source> chunk_reader(Dataset dataset, ElementType element);
/// By H5Dread, one thread at a time, which `reason` makes necessary.
std::shared_ptr<Source> library_reader(Dataset dataset, ElementType element,
                                       std::string_view reason);

}  // namespace headrace::storage::hdf5
