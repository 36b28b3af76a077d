// The datasets of a run that ranks share. The first rank makes the files. Where the plan divides a
// dataset, each rank writes its share of it, or with `--shards` a shard of its own. A small one is
// instead put together in memory.
#pragma once

#include <deque>

#include "exec/ranks/communicator.hpp"
#include "io/chunked/share.hpp"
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
  std::vector<Sink*> open(const std::vector<Sink*>& made);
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
  };

  void open_share(Entry& entry);
  /// `Transaction::places`, for what each rank wants.
  Shape places(const Entry& entry, const Shape& wanted);

  exec::Communicator& communicator_;
  std::deque<Entry> entries_;
};

}  // namespace headrace
