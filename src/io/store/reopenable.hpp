// Open files and datasets, of which a process can have only so many.
#pragma once

#include <functional>
#include <mutex>

#include "io/store/store.hpp"

namespace headrace::io {

/// It guards the cache below. Closing what lies there may call a library that is not thread-safe,
/// so such a library takes this mutex for its own, and no two can be taken in the wrong order.
std::recursive_mutex& handles_mutex();

/// Fewer stay open of those that take much memory, and are quick to open again.
enum class Bulk : std::uint8_t { small, large };

// These need that mutex.
void add_to_handle_cache(std::shared_ptr<const void> open, Bulk bulk = Bulk::small);
void remove_from_handle_cache(const void* open);

/// Any number of threads may use it at once.
template <class T>
class Reopenable {
 public:
  using Pointer = std::shared_ptr<const T>;

  /// `open` may be null unless it is pinned.
  Reopenable(Pointer open, Retention retention, std::function<Pointer()> reopen,
             Bulk bulk = Bulk::small)
      : reopen_(std::move(reopen)), bulk_(bulk), cached_(open) {
    if (retention == Retention::pinned) {
      pinned_ = std::move(open);
    } else if (open) {
      const std::scoped_lock lock(handles_mutex());
      add_to_handle_cache(std::move(open), bulk_);
    }
  }
  Reopenable(const Reopenable&) = delete;
  Reopenable& operator=(const Reopenable&) = delete;
  ~Reopenable() {
    if (pinned_) return;
    const std::scoped_lock lock(handles_mutex());
    if (const auto open = cached_.lock()) remove_from_handle_cache(open.get());
  }

  /// Null unless it is pinned.
  const T* pinned() const { return pinned_.get(); }

  Pointer get() const {
    if (pinned_) return pinned_;
    const std::scoped_lock lock(handles_mutex());
    auto open = cached_.lock();
    if (open) return open;
    cached_ = open = reopen_();
    ++reopenings_;
    add_to_handle_cache(open, bulk_);
    return open;
  }

  /// It needs the mutex.
  std::int64_t reopenings() const { return reopenings_; }

 private:
  std::function<Pointer()> reopen_;
  Bulk bulk_;
  Pointer pinned_;
  mutable std::int64_t reopenings_ = 0;
  mutable std::weak_ptr<const T> cached_;
};

}  // namespace headrace::io
