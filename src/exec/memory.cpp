#include "exec/memory.hpp"

#include <sys/mman.h>

#include <future>
#include <utility>

#include "core/errors.hpp"
#include "core/geometry/shape.hpp"
#include "platform/host.hpp"

namespace headrace::exec {

Buffer allocate_pages(std::int64_t bytes) {
  constexpr auto huge_page = 2 * MiB;
  const bool large = bytes >= huge_page;
  const auto alignment = large ? huge_page : 4 * KiB;
  // Threads that are yet to start need addresses too.
  if (const auto room = large ? platform::free_address_bytes() : std::nullopt;
      room && bytes + 16 * MiB > *room / 8 * 7)
    fail<ResourceError>("{} of host memory are more than `ulimit -v` or `-d` leaves room for",
                        format_bytes(bytes));
  void* data = std::aligned_alloc(alignment, round_up(std::max<std::int64_t>(bytes, 1), alignment));
  if (data == nullptr)
    fail<ResourceError>("cannot allocate {} of host memory", format_bytes(bytes));
  if (large) ::madvise(data, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(data), [](std::byte* memory) { std::free(memory); }};
}

void populate(std::byte* data, std::int64_t bytes) {
  const auto share = round_up(std::max(8 * MiB, ceil_div(bytes, 8)), 2 * MiB);
  const auto touch = [=](std::int64_t first) {
    for (auto at = first; at < std::min(bytes, first + share); at += 4 * KiB) data[at] = {};
  };
  std::vector<std::future<void>> others;
  for (auto first = share; first < bytes; first += share)
    others.push_back(std::async(touch, first));
  touch(0);
  for (auto& other : others) other.get();
}

std::byte* Arena::take(std::int64_t bytes) {
  if (bytes > left_) throw Error("internal error: a pass needs more memory than was planned");
  left_ -= bytes;
  return std::exchange(next_, next_ + bytes);
}

}  // namespace headrace::exec
