#pragma once

#include <future>

#include "exec/memory.hpp"
#include "plan/plan.hpp"

namespace headrace::exec {

/// The reductions of a pass that two devices share, each with a plan of its own. Their accumulators
/// differ, so each device fills states for the whole result, and the first merges those at the end.
class JointStates {
 public:
  /// The pass is that of either plan, and its states are numbered in the order of its operands.
  explicit JointStates(const plan::Pass& pass);

  /// Takes the packed states of a box, once. Any number of threads may call it.
  void put(int rank, std::size_t state, const Box& box, const std::byte* from);
  /// The second device has ended, well or not.
  void close_second(bool is_complete) { closing_.set_value(is_complete); }
  /// Waits for that, and throws Cancelled if it has failed.
  std::byte* merged(std::size_t state);

 private:
  struct State {
    ops::Reducer reducer;
    Shape space;  ///< Its planes come first.
    std::array<Buffer, 2> of_rank{};
  };

  std::vector<State> states_;
  std::shared_future<void> prepared_;  ///< In a thread of its own, as fresh memory is slow.
  std::promise<bool> closing_;
  std::shared_future<bool> is_complete_ = closing_.get_future();
};

}  // namespace headrace::exec
