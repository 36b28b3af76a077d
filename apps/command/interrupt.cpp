#include "interrupt.hpp"

#include <pthread.h>

#include <condition_variable>

namespace headrace::command {

Interrupt::Interrupt() {
  sigemptyset(&awaited_);
  sigaddset(&awaited_, SIGTERM);
  sigaddset(&awaited_, SIGINT);
  sigaddset(&awaited_, SIGUSR1);
  struct sigaction hangup {};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&awaited_, SIGHUP);  // Not under nohup.
  pthread_sigmask(SIG_BLOCK, &awaited_, nullptr);
  waiter_ = std::jthread([this] {
    int received = 0;
    sigwait(&awaited_, &received);
    signal_ = received;
    stop_.request_stop();
  });
}

Interrupt::~Interrupt() {
  pthread_kill(waiter_.native_handle(), SIGINT);
  waiter_.join();
  pthread_sigmask(SIG_UNBLOCK, &awaited_, nullptr);
}

Grace::Grace(std::stop_token first, std::chrono::seconds delay)
    : timer_([this, first = std::move(first), delay](const std::stop_token& over) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any nothing;
        const auto sleep = [&](auto time) {
          nothing.wait_for(lock, over, time, [] { return false; });
        };
        while (!first.stop_requested() && !over.stop_requested()) sleep(std::chrono::seconds(1));
        sleep(delay);
        stop_.request_stop();
      }) {}

}  // namespace headrace::command
