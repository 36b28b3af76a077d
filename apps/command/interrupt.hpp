#pragma once

#include <atomic>
#include <csignal>
#include <headrace/error.hpp>
#include <headrace/jobs.hpp>
#include <thread>

namespace headrace::command {

struct Interrupted : std::exception {
  explicit Interrupted(int number) : signal(number) {}
  const char* what() const noexcept override { return "stopped by a signal"; }
  int signal;
};

inline int status_of(const std::exception& error) {
  const auto* stop = dynamic_cast<const Interrupted*>(&error);
  return stop != nullptr ? 128 + stop->signal : exit_status(error);
}

/// While it lives, SIGINT, SIGTERM, SIGUSR1 and SIGHUP request a stop instead of ending the
/// process. It must be made before any other thread, so that all of them leave these signals to it.
class Interrupt {
 public:
  Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  ~Interrupt();

  std::stop_token token() const { return stop_.get_token(); }
  int signal() const { return signal_; }

  /// Throws Interrupted where the work throws Cancelled.
  template <class Work>
  auto during(Work work) const {
    try {
      return work();
    } catch (const Cancelled&) {
      throw Interrupted(signal());
    }
  }

 private:
  sigset_t awaited_{};
  std::stop_source stop_;
  std::atomic<int> signal_ = 0;
  std::jthread waiter_;
};

/// A stop that comes some time after another.
class Grace {
 public:
  Grace(std::stop_token first, std::chrono::seconds delay);

  std::stop_token token() const { return stop_.get_token(); }

 private:
  std::stop_source stop_;
  std::jthread timer_;
};

}  // namespace headrace::command
