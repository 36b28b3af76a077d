// The right to change the objects below a prefix, which one run has at a time.
//
// It is an object, which is only ever written on the condition that nobody else has. It names its
// holder, who renews it every few seconds, and lists what that has begun. Another run takes it
// over, with that list, once the server's clock says that it has not been renewed for long.
#pragma once

#include <chrono>
#include <thread>

#include "io/remote/uploads.hpp"

namespace headrace::io {

/// It throws ResourceError.
class Lease final : public Permit {
 public:
  /// `name_file` keeps the holder's name, by which the next run with that file knows a lease of a
  /// killed one at once. The caller has a lock on it. While another has the lease, this calls
  /// `wait`.
  Lease(ServicePtr bucket, std::string key, std::filesystem::path name_file,
        const std::function<void()>& wait);
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  /// Gives it up. If anything is unfinished, the list stays for the next holder.
  ~Lease() override;

  std::vector<std::string> unfinished() const;
  void set_unfinished(std::vector<std::string> list);
  /// Whether the server refuses a write whose condition is not met.
  bool is_enforced();

 private:
  void renew() override;
  bool try_to_take();
  /// Needs the mutex.
  void write();
  std::string text();

  ServicePtr bucket_;
  std::string key_;
  std::filesystem::path name_file_;
  mutable std::mutex mutex_;
  std::string holder_;
  std::string tag_;
  std::vector<std::string> unfinished_;
  std::jthread renewing_;
};

/// For the other ranks of its holder, which only look at it.
class SharedLease final : public Permit {
 public:
  SharedLease(ServicePtr bucket, std::string key)
      : bucket_(std::move(bucket)), key_(std::move(key)) {
    renew();
  }

 private:
  void renew() override;

  ServicePtr bucket_;
  std::string key_;
  std::mutex mutex_;
  std::string holder_;
};

}  // namespace headrace::io
