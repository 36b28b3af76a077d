// Runs a plan with checkpoints. Each is written between two steps, when nothing is under way.
//
// Ranks each write their own, but decide together when, so that those of one number make a whole.
#pragma once

#include "exec/execution.hpp"

namespace headrace::exec {

/// Both are longer where checkpoints would take much of the time. With 0 there is one for each
/// step.
struct Intervals {
  double seconds = 2;
  double synced_seconds = 60;
};

class Checkpointer {
 public:
  /// The execution's control names the checkpoints. `preface` opens each of them.
  Checkpointer(Execution& execution, std::function<void(io::Record&)> preface,
               Intervals intervals = {});

  /// Goes to where a checkpoint was written, whose preface has been read. Returns the pass, and the
  /// share of it that is done.
  std::pair<std::size_t, double> restore(io::Record& record);
  /// After a stop it writes a checkpoint, syncs it, and throws Cancelled.
  void run();

 private:
  void transfer(io::Record& record);
  /// Asked by the workers.
  bool is_due();
  void schedule();
  void write();
  void sync();

  Execution& execution_;
  io::Checkpoints& checkpoints_;
  Communicator* ranks_;  ///< Or null.
  std::stop_token stop_;
  std::function<void(io::Record&)> preface_;
  Intervals intervals_;
  Trace clock_{false};

  std::size_t pass_ = 0;
  Steps steps_ = execution_.no_steps();
  bool has_begun_ = false;
  // Seconds, on that clock.
  double written_at_ = 0;
  double cost_ = 0;
  double due_at_ = 0;
  std::atomic<double> paused_at_ = 0;
  double sync_due_at_ = intervals_.synced_seconds;
};

}  // namespace headrace::exec
