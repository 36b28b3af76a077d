// Access to libhdf5, which may not be thread-safe: every call is made while a Lock is held.
#pragma once

#include <hdf5.h>

#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/errors.hpp"
#include "core/geometry/shape.hpp"

namespace headrace::io::hdf5 {

/// Recursive. While it is held, libhdf5 prints no errors.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

 private:
  std::unique_lock<std::recursive_mutex> guard_;
  bool outermost_ = false;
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
  Handle() = default;
  explicit Handle(hid_t id) : id_(id) {}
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
  hid_t id_ = -1;
};

inline std::vector<hsize_t> to_sizes(const Shape& shape) { return {shape.begin(), shape.end()}; }

/// Throws InputError unless the first `rank` sizes, of which there may be none, are a shape.
Shape to_shape(const hsize_t* sizes, int rank, std::string_view label);
/// Nothing for a null dataspace.
std::optional<Shape> shape_of(hid_t space, std::string_view label);
Handle space_for(const Shape& shape);

/// Fetches a name by libhdf5's convention of asking for the length first.
template <class Get>
std::string fetch_name(Get get, std::string_view label) {
  std::string name(check(get(nullptr, 0), label) + 1, '\0');
  name.resize(check(get(name.data(), name.size()), label));
  return name;
}

/// The file that holds an object. Behind an external link this is not the one that was opened.
std::filesystem::path file_of(hid_t object);
/// A path to the object within that file.
std::string path_of(hid_t object);

struct ObjectInfo {
  unsigned long file = 0;  ///< The same for the objects of one open file.
  unsigned hard_links = 0;
  hsize_t attributes = 0;
};
ObjectInfo info_of(hid_t object);

bool is_hard_link(hid_t file, const std::string& path);
/// Its address in its file.
hobj_ref_t reference_to(hid_t object);
/// Of the links in a group.
std::vector<std::string> names_in(hid_t group);

/// Visits every link of a file, in the order of their paths. The object is not valid if it cannot
/// be opened.
void for_each_link(hid_t file, std::string_view label,
                   const std::function<void(const std::string& path, const Handle& object)>& visit);

}  // namespace headrace::io::hdf5
