#pragma once

#include <atomic>
#include <csignal>
#include <thread>

namespace headrace::command {

struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  int signal;
};

/// While it lives, SIGINT, SIGTERM and SIGHUP request a stop instead of ending the process. It must
/// be made before any other thread, so that all of them leave these signals to it.
class Interrupt {
 public:
  Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt();

  std::stop_token token() const { return stop_.get_token(); }
  int signal() const { return signal_; }

 private:
  sigset_t awaited_{};
  std::stop_source stop_;
  std::atomic<int> signal_ = 0;
  std::jthread waiter_;
};

}  // namespace headrace::command
