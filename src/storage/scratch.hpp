#pragma once

#include "core/source.hpp"
#include "storage/file.hpp"

namespace headrace::storage {

/// An intermediate on disk. Its file has no name, so it is gone however the process ends.
class ScratchArray final : public Source, public Sink {
 public:
  ScratchArray(const std::filesystem::path& folder, Layout layout);

  const Layout& layout() const override { return layout_; }
  std::int64_t read(const Region& region, std::byte* to, std::span<std::byte> scratch,
                    Route route) const override;
  std::int64_t write(const Shape& space, const Box& box, const std::byte* from,
                     std::span<std::byte> scratch) override;

 private:
  /// Chunks follow each other in C order, and those at the edges are not padded.
  std::int64_t offset_of(const Box& chunk) const;

  Layout layout_;
  File file_;
};

/// The system's temporary folder, or /var/tmp where that is in RAM.
std::filesystem::path default_scratch_folder();

}  // namespace headrace::storage
