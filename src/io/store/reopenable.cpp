#include "io/store/reopenable.hpp"

#include <algorithm>
#include <deque>

#include "platform/host.hpp"

namespace headrace::io {
namespace {

/// The oldest first. There is one for the process, as there is one limit.
std::deque<std::shared_ptr<const void>>& handle_cache() {
  // Never destroyed, since arrays in static storage may outlast it.
  static auto& list = *new std::deque<std::shared_ptr<const void>>();
  return list;
}

}  // namespace

std::recursive_mutex& handles_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

void add_to_handle_cache(std::shared_ptr<const void> open) {
  // Each file that a library has open may also take over half a MiB.
  const auto capacity = std::clamp<std::size_t>(platform::descriptor_limit() / 4, 1, 64);
  while (handle_cache().size() >= capacity) handle_cache().pop_front();
  handle_cache().push_back(std::move(open));
}

void remove_from_handle_cache(const void* open) {
  std::erase_if(handle_cache(), [&](const auto& each) { return each.get() == open; });
}

}  // namespace headrace::io
