#pragma once

#include <atomic>
#include <functional>
#include <stop_token>

#include "exec/ranks/communicator.hpp"
#include "exec/trace.hpp"
#include "io/commit/checkpoints.hpp"
#include "io/remote/traffic.hpp"

namespace headrace::exec {

class JointStates;

/// How a caller watches a run, and stops it.
struct Control {
  std::stop_token stop{};
  /// Called with the pass and the share of it that is done: by any worker, but one at a time.
  std::function<void(std::size_t, double)> progress{};
  Trace* trace = nullptr;
  Communicator* communicator = nullptr;  ///< If the plan is divided.
  /// With these, a stop first lets the steps under way end, for a few seconds.
  io::Checkpoints* checkpoints = nullptr;
  std::shared_ptr<io::Traffic> traffic{};  ///< If it uses a network.
  // If another plan shares a pass with this one: which stretch is this one's, and the states.
  int stretch = 0;
  JointStates* joint_states = nullptr;
};

/// What all workers of a run report to.
class Monitor {
 public:
  explicit Monitor(Control control) : control_(std::move(control)) {}

  Trace* trace() const { return control_.trace; }
  const Control& control() const { return control_; }
  /// Throws Cancelled if the run should end.
  void check_stop() const;
  /// Makes that throw at once, after a failure.
  void abort() { is_aborted_ = true; }

  void begin_pass(std::size_t pass, std::int64_t elements);
  void advance(std::int64_t elements);
  void transfer(io::Record& record);
  /// The share of the pass.
  double done() const { return static_cast<double>(done_) / static_cast<double>(elements_); }

  std::atomic<std::int64_t> bytes_read = 0;
  std::atomic<std::int64_t> bytes_written = 0;

 private:
  Control control_;
  std::size_t pass_ = 0;
  std::int64_t elements_ = 1;
  std::atomic<std::int64_t> done_ = 0;
  std::atomic<bool> is_aborted_ = false;
  mutable std::atomic<std::chrono::steady_clock::time_point> patience_ends_{};
  std::mutex reporting_;
  std::chrono::steady_clock::time_point next_report_;
};

}  // namespace headrace::exec
