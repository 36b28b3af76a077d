#pragma once

#include "storage/hdf5/sinks.hpp"
#include "storage/pending_file.hpp"

namespace headrace::storage::hdf5 {

/// The files that hold one sharded dataset, each a plain HDF5 file. The claim removes them unless
/// their virtual dataset is published. It throws ResourceError.
class Shards {
 public:
  /// Makes the folder beside `master`, which must outlast this. The lock must be held.
  Shards(const PendingFile& master, const OutputDataset& dataset);

  std::vector<Target> targets() const;
  /// Closes them, and syncs them if the master is to be.
  void finish();

 private:
  struct Shard {
    Box box;
    std::string label;
    File file;
    Handle file_id{};
    Handle dataset_id{};
  };

  const PendingFile& master_;
  std::filesystem::path folder_;
  std::vector<Shard> shards_;
};

}  // namespace headrace::storage::hdf5
