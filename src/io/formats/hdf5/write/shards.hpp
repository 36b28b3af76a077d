// The files that hold a sharded dataset, each a plain HDF5 file. The lock on their master removes
// them unless that is published. These throw ResourceError.
#pragma once

#include "io/commit/pending_file.hpp"
#include "io/formats/hdf5/write/sinks.hpp"
#include "io/formats/transaction.hpp"

namespace headrace::io::hdf5 {

/// Beside `master`.
void create_shard_folder(const PendingFile& master, const OutputDataset& dataset);

class Shard final : public RankShard {
 public:
  /// In the folder beside `master`. `like` is for `create_file`, and it and `kept` may be null.
  Shard(const std::filesystem::path& master, const OutputArray& dataset, std::size_t number,
        const File* like, ResumableFile* kept, std::int64_t spare_bytes = 0);

  Target target() const { return {{&file_, kept_}, skeleton_.get(), part_.path, box_}; }
  std::unique_ptr<Sink> own_sink() const override;
  /// Once the sinks are made.
  void place_again() const { hdf5::place_again({target()}, label_); }
  void finish(bool synced) override;

 private:
  Box box_;
  OutputDataset part_;
  std::filesystem::path path_;
  std::string label_;
  File file_;
  ResumableFile* kept_;
  std::unique_ptr<WritableFile> skeleton_;
};

}  // namespace headrace::io::hdf5
