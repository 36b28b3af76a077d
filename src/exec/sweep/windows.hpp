#pragma once

#include "exec/pools.hpp"
#include "exec/stores.hpp"

namespace headrace::exec {

/// The windows of a sweep, as it goes from block to block. See plan/sweep/window.hpp.
class Windows {
 public:
  Windows(const plan::Pass& pass, Stores& stores, Pools& pools, Arena& memory);

  /// Moves those that are filled ahead, or the others, to what the block needs, with what they
  /// already have of that. Kernels then see all of them where they were last moved. A block that
  /// lies before the pass's `share` only leads in to that.
  void move_to(const Box& block, const Box& share, bool ahead, int workers);
  /// Lets kernels see those that are filled ahead as they were before their last move.
  void look_back();
  /// The box of its domain that a stage must then compute.
  Box missing(const plan::Pass& stage) const;
  /// What they hold between two blocks.
  void transfer(io::Record& record);

 private:
  struct Contents {
    std::byte* data = nullptr;
    Box box{};
  };
  struct State {
    const plan::Window* window = nullptr;
    Contents held;
    Contents before{};
    std::byte* spare = nullptr;  ///< The next buffer, which is the same unless it is filled ahead.
    Box missing{};
  };

  void move(State& state, const Box& need, int workers);
  void slide(const State& state, std::size_t axis, std::int64_t shift, std::int64_t kept,
             int workers);
  void show(const plan::Window& window, const Contents& contents);

  Stores& stores_;
  const plan::Pass& pass_;
  Pools& pools_;
  Queues& queues_ = pools_.of(pass_);
  std::unique_ptr<Event> slid_;
  bool is_sliding_ = false;
  std::vector<State> states_;
};

}  // namespace headrace::exec
