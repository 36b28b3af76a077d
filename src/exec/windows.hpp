#pragma once

#include "exec/pools.hpp"
#include "exec/stores.hpp"

namespace headrace::exec {

/// The windows of a sweep, as it goes from block to block. See plan/window.hpp.
class Windows {
 public:
  Windows(const plan::Sweep& sweep, Stores& stores, Pools& pools, Arena& memory);

  /// Moves each to what the block needs, with what it already has of that.
  void move_to(const Box& block, int workers);
  /// The box of its domain that a stage must then compute.
  Box missing(const plan::Pass& stage) const;

 private:
  struct State {
    const plan::Window* window;
    std::byte* data;
    Box held{};
    Box missing{};
  };

  void slide(const State& state, std::size_t axis, std::int64_t shift, std::int64_t kept,
             int workers);

  Stores& stores_;
  Pools& pools_;
  std::unique_ptr<Event> slid_;
  std::vector<State> states_;
};

}  // namespace headrace::exec
