// The datasets of a run that ranks share. The first rank makes the files. Where the plan divides a
// dataset, each rank writes its share of it, or with `--shards` a shard of its own. A small one is
// instead put together in memory. With checkpoints, all that a rank writes waits in its own
// folder of those until the run is complete, so that no format need know of it.
#pragma once

#include <deque>

#include "exec/ranks/communicator.hpp"
#include "io/chunked/share.hpp"
#include "io/chunked/spool.hpp"
#include "io/formats/transaction.hpp"

namespace headrace {

Joint joint_of(const io::OutputArray& dataset);

/// All ranks take these steps, in this order.
class JointOutputs {
 public:
  explicit JointOutputs(exec::Communicator& communicator) : communicator_(communicator) {}

  /// `boxes` are what the ranks write, if they divide it. The transaction outlasts this.
  void add(io::Transaction& transaction, const io::Transaction::Result& result,
           std::vector<Box> boxes, const std::filesystem::path& file, bool sync);

  /// Only the first rank has made the files, and gives their sinks. Returns a sink for each
  /// dataset, or null.
  std::vector<Sink*> open(const std::vector<Sink*>& made, io::Checkpoints* checkpoints);
  /// When it returns, every rank's part is written.
  void finish();

 private:
  struct Entry {
    io::Transaction& transaction;
    const io::OutputArray& dataset;
    std::filesystem::path file;
    bool synced;
    Sink* made = nullptr;  ///< The file's own.
    std::vector<std::byte> memory{};
    std::unique_ptr<io::RankShard> shard{};
    std::unique_ptr<io::Share> share{};
    std::unique_ptr<Sink> sink{};
    std::unique_ptr<io::Spool> spool{};
    std::unique_ptr<Sink> spooling{};

    /// Where this rank's values belong. Null if it has none, or they are chunks for its share.
    Sink* target() const { return sink ? sink.get() : made; }
    bool shares_chunks() const { return share && !dataset.chunks.empty(); }
  };

  void open_share(Entry& entry);
  void write_chunks(const Entry& entry);
  /// `Transaction::places`, for what each rank wants.
  Shape places(const Entry& entry, const Shape& wanted);

  exec::Communicator& communicator_;
  std::deque<Entry> entries_;
};

}  // namespace headrace
