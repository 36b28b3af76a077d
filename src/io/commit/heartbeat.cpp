#include "io/commit/heartbeat.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <csignal>
#include <mutex>
#include <set>
#include <thread>

namespace headrace::io {

struct Heartbeat::Shared {
  static std::shared_ptr<Shared> current() {
    static std::mutex choosing;
    static auto& last = *new std::weak_ptr<Shared>();
    const std::scoped_lock lock(choosing);
    auto shared = last.lock();
    // A forked process has none of its parent's threads.
    if (!shared || shared->process != ::getpid()) last = shared = std::make_shared<Shared>();
    return shared;
  }

  void beat(const std::stop_token& stop) {
    // Signals are for the program's own threads.
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    while (!timer.wait_for(lock, stop, std::chrono::seconds(1),
                           [&] { return stop.stop_requested(); })) {
      for (const int descriptor : descriptors) ::futimens(descriptor, nullptr);
    }
  }

  pid_t process = ::getpid();
  std::mutex mutex;
  std::set<int> descriptors;
  std::jthread thread{[this](const std::stop_token& stop) { beat(stop); }};
};

Heartbeat::Heartbeat(int descriptor) : descriptor_(descriptor), shared_(Shared::current()) {
  const std::scoped_lock lock(shared_->mutex);
  shared_->descriptors.insert(descriptor);
}

Heartbeat::~Heartbeat() {
  const std::scoped_lock lock(shared_->mutex);
  shared_->descriptors.erase(descriptor_);
}

}  // namespace headrace::io
