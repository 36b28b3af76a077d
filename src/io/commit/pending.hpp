#pragma once

#include "io/commit/file_lock.hpp"

namespace headrace::io {

/// What is built under a lock's temporary name, and then takes its place. It throws ResourceError.
class Pending {
 public:
  virtual ~Pending() = default;

  virtual const FileLock& file_lock() const = 0;
  virtual bool synced() const = 0;
  /// Throws if someone else has made or changed what it is to replace.
  virtual void check_unchanged() const = 0;
  /// Puts it in place, after that check.
  virtual void publish() = 0;
  /// Takes back `publish`, unless the file system can neither exchange names nor link.
  virtual void withdraw() noexcept = 0;
};

}  // namespace headrace::io
