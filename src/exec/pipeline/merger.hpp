// Hands out a pass's tasks in order, and merges their reduction state in that same order, however
// they finish. That is why a result's bits do not depend on timing.
//
// A task gets a partial state of its own, and keeps it until every earlier task has merged. Nobody
// waits for a turn: whoever finishes the oldest task merges all that are ready behind it.
#pragma once

#include <condition_variable>
#include <map>

#include "exec/pipeline/context.hpp"

namespace headrace::exec {

/// Asked as steps begin and end, whether a range should end with those that are under way.
using Pause = std::function<bool()>;

struct ActiveTask {
  plan::Task task;
  const Buffers* states = nullptr;  ///< In host memory. Null if the pass has no reduction.
};

class Merger {
 public:
  Merger(const PassContext& context, Arena& host);

  /// Sets the tasks to hand out, of those in a box. An accumulator that is not complete at the end
  /// stays open.
  void select(const Box& box, std::int64_t first, std::int64_t last, Pause pause = {});
  /// Once the workers have left: where the range ended, and the accumulators that are open.
  std::int64_t reached() const { return next_; }
  void transfer(io::Record& record);

  /// Takes a task whose states are final.
  void finish(const Worker& worker, const ActiveTask& active);
  /// Once all tasks are done: completes the results that had to wait for other devices.
  void conclude(const Worker& worker);
  /// Makes every worker leave.
  void abort();

  // The lock also guards a scheduler's own state, so that one wait serves both.
  std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }
  void notify() { changed_.notify_all(); }
  void wait(std::unique_lock<std::mutex>& lock) { changed_.wait(lock); }

  // These need the lock.
  bool aborted() const { return aborted_; }
  bool exhausted() const { return next_ == last_; }
  /// Nothing if no task is left, or no partial state is free.
  std::optional<ActiveTask> try_begin();

 private:
  void merge(const Worker& worker, const ActiveTask& active);
  /// How many elements this rank has for an accumulator.
  std::int64_t elements_for(const plan::Operand& state, const Box& accumulator) const;
  void complete(const Worker& worker, std::size_t operand, const Box& accumulator) const;
  void exchange(const Worker& worker, std::size_t operand, const Box& accumulator) const;
  /// To the joint states, if there are such, or else to `write`.
  void deliver(const Worker& worker, std::size_t operand, const Box& box, std::byte* states) const;
  void write(const Worker& worker, std::size_t operand, const Box& box, std::byte* states) const;

  const PassContext& context_;
  JointStates* joint_ = context_.pass.division.ranks() > 1 ? context_.monitor.control().joint_states
                                                           : nullptr;
  std::vector<std::size_t> states_;  ///< The numbers of those operands.
  std::vector<std::size_t> alone_;   ///< States that one task completes.
  std::vector<std::size_t> merged_;  ///< States that have accumulators.
  std::vector<Buffers> partials_;
  Buffers accumulators_;
  std::vector<std::int64_t> awaited_;  ///< How many elements each accumulator still lacks.
  Box box_;
  Pause pause_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<const Buffers*> free_;
  std::map<std::int64_t, ActiveTask> ready_;
  std::int64_t next_ = 0;
  std::int64_t last_ = 0;
  std::int64_t next_to_merge_ = 0;
  bool merging_ = false;
  bool aborted_ = false;
};

}  // namespace headrace::exec
