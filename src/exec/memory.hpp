#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace headrace::exec {

/// Owns host or device memory. Only the device that made it may touch the latter.
using Buffer = std::unique_ptr<std::byte, std::function<void(std::byte*)>>;

/// Aligned for any buffer, and in huge pages if it is large. Throws ResourceError.
Buffer allocate_pages(std::int64_t bytes);

/// Has the system provide every page now, on several threads if there are many.
void populate(std::byte* data, std::int64_t bytes);

/// Hands out consecutive stretches of memory that it does not own.
class Arena {
 public:
  Arena(std::byte* data, std::int64_t bytes) : next_(data), left_(bytes) {}

  /// Throws if the plan's footprint did not allow for it.
  std::byte* take(std::int64_t bytes);

 private:
  std::byte* next_;
  std::int64_t left_;
};

}  // namespace headrace::exec
