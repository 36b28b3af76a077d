// The datasets of a run that ranks share. The first rank makes the files. Where the plan divides a
// dataset, each rank makes and writes a shard of it. A small one is instead put together in memory.
#pragma once

#include <deque>

#include "exec/team.hpp"
#include "storage/hdf5/shards.hpp"

namespace headrace {

Joint joint_of(const storage::hdf5::OutputDataset& dataset);

/// All ranks take these steps, in this order.
class JointOutputs {
 public:
  explicit JointOutputs(exec::Team& team) : team_(team) {}

  /// Gives it the shards that the ranks write. It and the file that it replaces outlast this.
  void add(storage::hdf5::OutputDataset& dataset, std::vector<Box> boxes,
           const std::filesystem::path& file, const storage::File* old, bool sync);
  /// The first rank has the sinks of its files. Returns one for each dataset, or null.
  std::vector<Sink*> open(const std::vector<Sink*>& of_files);
  /// When it returns, every rank's part is written.
  void finish();

 private:
  struct Entry {
    const storage::hdf5::OutputDataset& dataset;
    std::filesystem::path file;
    const storage::File* old;
    bool synced;
    Sink* of_file = nullptr;
    std::vector<std::byte> memory{};
    std::unique_ptr<storage::hdf5::Shard> shard{};
    std::unique_ptr<Sink> sink{};
  };

  exec::Team& team_;
  std::deque<Entry> entries_;
};

}  // namespace headrace
