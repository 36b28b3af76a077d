#pragma once

#include <list>

#include "io/commit/checkpoints.hpp"
#include "io/formats/hdf5/write/existing.hpp"
#include "io/formats/hdf5/write/shards.hpp"

namespace headrace::io::hdf5 {

/// Where the file system cannot clone, a larger file is copied only if that was allowed.
constexpr std::int64_t most_copied_bytes = 1024 * MiB;

/// The next state of an HDF5 file: new datasets, and all that stays of the old file. It throws
/// ResourceError.
class OutputFile {
 public:
  /// `old` may be null. It and the lock must outlast this.
  OutputFile(const FileLock& file_lock, const ExistingFile* old,
             const std::vector<OutputDataset>& datasets, const CreateOptions& options = {},
             const std::stop_token& stop = {});

  void add(const OutputGroup& group);

  /// Null unless the dataset is computed, and not `by_ranks`.
  Sink* sink(std::size_t dataset) { return sinks_.at(dataset).get(); }
  /// As `Transaction::places`.
  Shape places(std::size_t dataset, const Shape& wanted);

  /// Completes the file under its temporary name.
  void finish();
  PendingFile& pending() { return pending_; }

 private:
  void remove(const ExistingFile& old);
  std::vector<Target> add_shards(const OutputDataset& dataset);
  void link_scales(const ExistingFile* old, const std::vector<OutputDataset>& datasets);

  PendingFile pending_;
  CreateOptions options_;
  std::string label_;
  std::vector<std::string> made_folders_;
  std::vector<std::string> replaced_folders_;
  std::optional<WritableFile> file_;
  std::vector<Target> targets_;
  std::list<Shard> shards_;
  std::vector<std::unique_ptr<Sink>> sinks_;
};

}  // namespace headrace::io::hdf5
