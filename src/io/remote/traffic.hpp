// One run's use of the network. Requests are made deep inside sources and sinks, so each thread
// says for which run it works.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "core/geometry/shape.hpp"

namespace headrace::io {

struct Traffic {
  /// That of this thread's innermost scope, or else one for all that is outside a run.
  static std::shared_ptr<Traffic> current();
  /// Calls what that scope was given.
  static void check_stop();

  /// For a scope that completes or undoes something: the present check, but ten seconds late.
  static std::function<void()> patience();

  class Scope {
   public:
    /// Without any traffic, it changes only `check_stop`, which throws if waiting should end.
    explicit Scope(std::shared_ptr<Traffic> traffic = {}, std::function<void()> check_stop = {});
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    friend Traffic;
    const Scope* outer_;
    std::shared_ptr<Traffic> traffic_;
    std::function<void()> check_stop_;
  };

  // The shares of `room`.
  std::int64_t for_uploads() const { return room / 4; }
  std::int64_t for_downloads() const { return room - for_uploads(); }
  /// The rest of the downloads' share is for reads that nobody foresaw.
  std::int64_t for_reading_ahead() const { return room / 8 * 5; }

  std::atomic<std::int64_t> room = 16 * MiB;  ///< For the bytes of requests, in the host's budget.
  std::atomic<std::int64_t> downloading = 0;  ///< What those hold now.
  std::atomic<std::int64_t> requests = 0;     ///< Each attempt counts.
  std::atomic<std::int64_t> bytes_received = 0;
  std::atomic<std::int64_t> bytes_sent = 0;
  std::atomic<bool> has_failed = false;  ///< Whether a server has left open what an object holds.
};

}  // namespace headrace::io
