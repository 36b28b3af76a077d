#include "io/store/reopenable.hpp"

#include <algorithm>
#include <array>
#include <deque>

#include "platform/host.hpp"

namespace headrace::io {
namespace {

/// The oldest first. There is one for the process, as there is one limit.
std::deque<std::shared_ptr<const void>>& handle_cache(Bulk bulk) {
  // Never destroyed, since arrays in static storage may outlast it.
  static auto& lists = *new std::array<std::deque<std::shared_ptr<const void>>, 2>();
  return lists[static_cast<std::size_t>(bulk)];
}

}  // namespace

std::recursive_mutex& handles_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

void add_to_handle_cache(std::shared_ptr<const void> open, Bulk bulk) {
  auto capacity = std::clamp<std::size_t>(platform::descriptor_limit() / 4, 1, 64);
  if (bulk == Bulk::large) capacity = (capacity + 3) / 4;
  auto& cache = handle_cache(bulk);
  while (cache.size() >= capacity) cache.pop_front();
  cache.push_back(std::move(open));
}

void remove_from_handle_cache(const void* open) {
  for (const auto bulk : {Bulk::small, Bulk::large})
    std::erase_if(handle_cache(bulk), [&](const auto& each) { return each.get() == open; });
}

}  // namespace headrace::io
