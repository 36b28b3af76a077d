// Runs a pass that has stages, block by block. See plan/sweep/window.hpp.
//
// On a device with its own memory, a stage that needs no workers is only queued, on a stream in the
// background. Before anything waits for that stream, the workers load the next block and write the
// last, both at once:
//
//   workers      load 1   load 2     load 3, write 1   write 2    write 3
//   background            filter 1   filter 2          filter 3
#pragma once

#include <deque>

#include "exec/pipeline/runner.hpp"
#include "exec/sweep/windows.hpp"
#include "exec/timed_stream.hpp"

namespace headrace::exec {

class Sweeper {
 public:
  /// Starts the runners, which are those of the stages and then that of the pass.
  Sweeper(std::deque<Runner>& runners, Pools& pools, Trace* trace, Arena host, Arena device);

  /// Returns where it ended. The blocks before that are wholly done.
  std::int64_t run(std::int64_t first, std::int64_t last, const Pause& pause);
  void transfer(io::Record& record) { windows_.transfer(record); }

 private:
  /// Moves the windows that are filled ahead, or the others, and returns what each stage must do.
  std::vector<Box> move_to(const Box& block, bool ahead);
  Box block_at(std::int64_t number, std::int64_t turn) const {
    return pass_.sweep.block(number, turn, runners_.back().share());
  }
  std::int64_t first_turn(std::int64_t number) const {
    return pass_.sweep.first_turn(number, runners_.back().share());
  }
  void lead_in(std::int64_t number);
  void run_block(std::int64_t number, bool more);
  void run_part(std::size_t part, const Box& box, Depth depth = {});
  void queue_stages();
  /// Loads the next block and writes the last, if that is still to be done. One worker first queues
  /// the stages.
  void load_and_write();
  /// For the stream in the background. `wait` first does `load_and_write`.
  void drain();
  void wait();

  std::deque<Runner>& runners_;
  const plan::Pass& pass_;
  Queues& queues_;
  Trace* trace_;
  Windows windows_;
  std::optional<TimedStream> timed_;
  std::unique_ptr<Event> done_;
  std::optional<Box> next_;  ///< Until it is loaded.
  bool lagging_ = false;     ///< Whether the pass itself has a block selected, and not yet run.
  std::vector<Runner*> to_queue_;  ///< Those that have a box selected, in their order.
  // Whether that stream may still have kernels, or copies.
  bool queued_ = false;
  bool sliding_ = false;
};

}  // namespace headrace::exec
