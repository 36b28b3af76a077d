// The datasets of a run that ranks share. The first rank makes the files. Where the plan divides a
// dataset, each rank writes its share of it, or with `--shards` a shard of its own. A small one is
// instead put together in memory.
#pragma once

#include <deque>

#include "engine/outputs/output_plan.hpp"
#include "exec/ranks/communicator.hpp"
#include "io/formats/hdf5/write/output.hpp"
#include "io/formats/hdf5/write/shards.hpp"
#include "io/formats/hdf5/write/share.hpp"

namespace headrace {

Joint joint_of(const io::hdf5::OutputDataset& dataset);

/// All ranks take these steps, in this order.
class JointOutputs {
 public:
  explicit JointOutputs(exec::Communicator& team) : team_(team) {}

  /// `boxes` are what the ranks write, if they divide it. It and the file that it replaces outlast
  /// this.
  void add(PlannedDataset& planned, std::vector<Box> boxes, const std::filesystem::path& file,
           const io::File* old, bool sync);

  /// A dataset in a file that the first rank has made.
  struct Made {
    Sink* sink() const { return file->sink(number); }

    io::hdf5::OutputFile* file = nullptr;
    std::size_t number = 0;
  };
  /// Only the first rank gives any. Returns a sink for each dataset, or null.
  std::vector<Sink*> open(const std::vector<Made>& made);
  /// When it returns, every rank's part is written.
  void finish();

 private:
  struct Entry {
    const io::hdf5::OutputDataset& dataset;
    std::filesystem::path file;
    const io::File* old;
    bool synced;
    Made made{};
    std::vector<std::byte> memory{};
    std::unique_ptr<io::hdf5::Shard> shard{};
    std::unique_ptr<io::hdf5::Share> share{};
    std::unique_ptr<Sink> sink{};
  };

  void open_share(Entry& entry);
  /// `OutputFile::places`, for what each rank wants.
  Shape places(const Entry& entry, const Shape& wanted);

  exec::Communicator& team_;
  std::deque<Entry> entries_;
};

}  // namespace headrace
