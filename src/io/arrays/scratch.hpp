#pragma once

#include "core/types/source.hpp"
#include "io/commit/checksums.hpp"
#include "io/store/file.hpp"

namespace headrace::io {

/// An intermediate on disk.
class ScratchArray final : public Source, public Sink {
 public:
  /// In a file with no name, which is gone however the process ends.
  ScratchArray(const std::filesystem::path& folder, Layout layout);
  /// `checksums` may be null.
  ScratchArray(std::shared_ptr<const File> file, Layout layout,
               std::shared_ptr<Checksums> checksums = {});

  const Layout& layout() const override { return layout_; }
  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> spare,
                    Route route) const override;
  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> spare) override;

 private:
  /// Chunks follow each other in C order, and those at the edges are not padded.
  std::int64_t offset_of(const Box& chunk) const;

  void write_bytes(std::int64_t offset, std::span<const std::byte> bytes) const;

  Layout layout_;
  std::shared_ptr<const File> file_;
  std::shared_ptr<Checksums> checksums_;
};

/// It is gone however the process ends. Throws ResourceError.
File nameless_file(const std::filesystem::path& folder);

/// The system's temporary folder, or /var/tmp where that is in RAM.
std::filesystem::path default_scratch_folder();

}  // namespace headrace::io
