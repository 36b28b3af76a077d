#pragma once

#include <filesystem>
#include <memory>

#include "core/source.hpp"
#include "storage/codecs/pipeline.hpp"
#include "storage/pending_file.hpp"

namespace headrace::storage::hdf5 {

struct OutputDataset {
  std::string path;  ///< From `normal_path`.
  DType dtype = DType::float64;
  Shape shape;
  Shape chunks{};  ///< Empty for a contiguous dataset, which has no filters.
  Pipeline pipeline{};
  bool mapped = false;  ///< Whether to try writing it through a Mapping. It must be large.

  std::int64_t bytes() const { return element_count(shape) * width(dtype); }

  Layout layout(const std::filesystem::path& file) const;
};

/// A contiguous dataset of this size starts at a huge page, which any way of writing is faster for.
constexpr std::int64_t large_dataset_bytes = 32 * MiB;

/// With one slash before each name. Throws ProgramError if it names no dataset.
std::string normal_path(std::string_view path);

/// A new HDF5 file, in the 1.8 format that every reader opens. It throws ResourceError.
class OutputFile {
 public:
  OutputFile(const std::filesystem::path& path, const std::vector<OutputDataset>& datasets);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  Sink& sink(std::size_t dataset) { return *sinks_.at(dataset); }
  /// Completes the file under its temporary name.
  void finish();
  PendingFile& pending() { return pending_; }

 private:
  struct Open;

  PendingFile pending_;
  std::unique_ptr<Open> open_;
  std::vector<std::unique_ptr<Sink>> sinks_;
};

}  // namespace headrace::storage::hdf5
