#pragma once

#include <atomic>
#include <functional>
#include <stop_token>

#include "exec/trace.hpp"

namespace headrace::exec {

/// How a caller watches a run, and stops it.
struct Control {
  std::stop_token stop{};
  /// Called with the pass and the share of it that is done: by any worker, but one at a time.
  std::function<void(std::size_t, double)> progress{};
  Trace* trace = nullptr;
};

/// What all workers of a run report to.
class Monitor {
 public:
  explicit Monitor(Control control) : control_(std::move(control)) {}

  Trace* trace() const { return control_.trace; }
  /// Throws Cancelled if the run should end.
  void check_stop() const;

  void begin_pass(std::size_t pass, std::int64_t elements);
  void advance(std::int64_t elements);

  std::atomic<std::int64_t> bytes_read = 0;
  std::atomic<std::int64_t> bytes_written = 0;

 private:
  Control control_;
  std::size_t pass_ = 0;
  std::int64_t elements_ = 1;
  std::atomic<std::int64_t> done_ = 0;
  std::mutex reporting_;
  std::chrono::steady_clock::time_point next_report_;
};

}  // namespace headrace::exec
