#pragma once

#include "exec/pipeline/context.hpp"
#include "exec/pools.hpp"

namespace headrace::exec {

/// The windows of a sweep, as it goes from block to block. See plan/sweep/window.hpp.
class Windows {
 public:
  Windows(const plan::Pass& pass, Pools& pools, Arena& memory);

  /// Moves those that are filled ahead, or the others, to what the block needs, with what they
  /// already have of that. A block that lies before the pass's `share` only leads in to that.
  /// Returns whether that has added copies to the stream in the background.
  bool move_to(const Box& block, const Box& share, bool ahead);
  /// The box of its domain that a stage must then compute.
  Box missing(const plan::Pass& stage) const;
  /// Of a part's operands, for the block that was last moved to in this way. Each stays as it is
  /// for as many further moves as it has other buffers.
  std::vector<WindowPlace> places(const plan::Pass& part, bool ahead) const;
  /// What they hold between two blocks.
  void transfer(io::Record& record);

 private:
  struct State {
    const plan::Window* window = nullptr;
    std::vector<std::byte*> buffers{};  ///< They take turns, and the first is the one in use.
    Box held{};
    Box missing{};
    WindowPlace current{};  ///< When those that are not filled ahead were last moved.

    WindowPlace place() const;
  };

  void move(State& state, const Box& need);
  void slide(const State& state, std::size_t axis, std::int64_t shift, std::int64_t kept);

  const plan::Pass& pass_;
  Pools& pools_;
  Queues& queues_ = pools_.of(pass_);
  bool is_sliding_ = false;
  std::vector<State> states_;
};

}  // namespace headrace::exec
