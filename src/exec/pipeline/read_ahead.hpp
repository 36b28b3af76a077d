// Hides a network's latency. One thread goes through a pass's reads before the workers do, and
// orders their bytes in batches, as far ahead as the run's room for that allows.
#pragma once

#include <condition_variable>
#include <deque>
#include <set>
#include <thread>

#include "exec/pipeline/context.hpp"
#include "io/remote/download.hpp"

namespace headrace::exec {

class ReadAhead {
 public:
  /// Null unless the pass streams a remote input.
  static std::unique_ptr<ReadAhead> of(const PassContext& context);
  ReadAhead(const PassContext& context, std::vector<std::size_t> operands);

  /// As `Merger::select`.
  void select(const Box& box, std::int64_t first, std::int64_t last);
  /// For a worker to hold while it reads that. It may wait until it is ordered, and may be null.
  std::shared_ptr<const void> take(std::size_t operand, const Box& box);

 private:
  using Read = std::pair<std::size_t, Box>;
  using Key = std::pair<std::size_t, Shape>;

  /// How far a task has been gone through.
  struct Cursor {
    std::vector<Box> tiles;
    std::size_t next_tile = 0;
    std::deque<Read> reads{};  ///< Of the tile before that.
    std::int64_t lead = 0;     ///< Its entries that no worker has taken.
  };

  struct Entry {
    Read read;
    std::shared_ptr<Cursor> cursor;
    io::Needs needs{};
    std::int64_t weight = 0;
    bool is_ordered = false;
    bool is_gone = false;
  };
  using EntryPtr = std::shared_ptr<Entry>;
  using Lock = std::unique_lock<std::mutex>;

  void work(const std::stop_token& stop);
  // These need the lock.
  Key key_of(std::size_t operand, const Box& box) const;
  bool can_go_on() const;
  EntryPtr next_entry();
  /// These two release it for a while.
  void foresee(Entry& entry, Lock& lock);
  void order(const std::vector<EntryPtr>& batch, Lock& lock, bool is_last_try);

  const PassContext& context_;
  std::vector<std::size_t> operands_;
  std::shared_ptr<io::Traffic> traffic_ = context_.monitor.control().traffic;
  std::int64_t batch_bytes_ = traffic_->for_reading_ahead() / 8;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Box box_;
  std::int64_t first_task_ = 0;
  std::int64_t next_task_ = 0;
  std::int64_t last_task_ = 0;
  std::vector<std::shared_ptr<Cursor>> cursors_;  ///< As many as there are tasks at once.
  std::multimap<Key, EntryPtr> entries_;
  std::multiset<Key> passed_;  ///< What a worker has reached first.
  std::deque<EntryPtr> without_index_;
  std::int64_t weight_ = 0;  ///< Of all entries.
  std::jthread thread_;
};

/// What a plan will ask of the network to read its inputs, going by the first reads of each pass.
io::Prediction predict_downloads(const plan::Plan& plan);

}  // namespace headrace::exec
