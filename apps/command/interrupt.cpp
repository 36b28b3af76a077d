#include "interrupt.hpp"

#include <pthread.h>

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

}  // namespace headrace::command
