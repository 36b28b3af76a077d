// Access to libhdf5, which may not be thread-safe: every call is made while a Lock is held.
#pragma once

#include <hdf5.h>

#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/errors.hpp"
#include "core/shape.hpp"

namespace headrace::storage::hdf5 {

/// Recursive. While it is held, libhdf5 prints no errors.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

 private:
  std::unique_lock<std::recursive_mutex> guard_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

/// What the last failed call reported, from the innermost cause outwards.
std::vector<std::string> error_stack();
/// The most telling entry of that, printable.
std::string error_cause();

/// Passes on a call's result, or throws E with `subject` and libhdf5's reason if it is negative.
template <class E = InputError, class T>
T check(T result, std::string_view subject) {
  if (result < 0) fail<E>("{}: {}", subject, error_cause());
  return result;
}

/// Owns an identifier of any kind. Negative ones are no object.
class Handle {
 public:
  explicit Handle(hid_t id = -1) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  operator hid_t() const { return id_; }
  bool valid() const { return id_ >= 0; }
  hid_t release() { return std::exchange(id_, -1); }

 private:
  hid_t id_;
};

inline std::vector<hsize_t> to_sizes(const Shape& shape) { return {shape.begin(), shape.end()}; }

/// A file access list whose metadata cache stays small, however many chunks there are.
Handle file_access();

}  // namespace headrace::storage::hdf5
