#include "backends/opencl/runtime/memory.hpp"

#include <sys/mman.h>

#include <mutex>

#include "core/errors.hpp"
#include "core/geometry/shape.hpp"

namespace headrace::opencl {
namespace {

/// Trades the shared lock that this thread holds for an exclusive one, while it lives.
class Upgrade {
 public:
  explicit Upgrade(std::shared_mutex& mutex) : mutex_(mutex) {
    mutex_.unlock_shared();
    mutex_.lock();
  }
  Upgrade(const Upgrade&) = delete;
  Upgrade& operator=(const Upgrade&) = delete;
  ~Upgrade() {
    mutex_.unlock();
    mutex_.lock_shared();
  }

 private:
  std::shared_mutex& mutex_;
};

}  // namespace

exec::Buffer Memory::allocate(std::int64_t bytes) {
  bytes = std::max<std::int64_t>(bytes, 4);
  const auto action = fmt::format("allocate {}", format_bytes(bytes));
  if (bytes > context_.properties.allocation_bytes) check(CL_INVALID_BUFFER_SIZE, action);
  const auto where = context_.properties.shares_host_memory ? CL_MEM_ALLOC_HOST_PTR : 0;
  auto buffer = created(action, api().clCreateBuffer, context_.handle(), CL_MEM_READ_WRITE | where,
                        bytes, nullptr);
  // A driver may find the memory only when it is first used.
  const std::uint32_t zero = 0;
  check(api().clEnqueueWriteBuffer(queue_.get(), buffer.get(), CL_TRUE, 0, sizeof zero, &zero, 0,
                                   nullptr, nullptr),
        action);
  check(api().clFinish(queue_.get()), action);
  void* range = ::mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (range == MAP_FAILED) check(CL_OUT_OF_HOST_MEMORY, action);
  exec::Buffer addresses(static_cast<std::byte*>(range), [this, bytes](std::byte* first) {
    const std::scoped_lock lock(mutex_);
    allocations_.erase(first);
    ::munmap(first, bytes);
  });
  const std::scoped_lock lock(mutex_);
  allocations_.emplace(addresses.get(), Allocation{std::move(buffer), bytes});
  return addresses;
}

/// A driver pins the memory of a buffer that is mapped. Huge pages make that quick.
exec::Buffer Memory::allocate_host(std::int64_t bytes) {
  bytes = round_up(std::max<std::int64_t>(bytes, 1), 4 * KiB);
  auto pages = exec::allocate_pages(bytes);
  if (context_.properties.shares_host_memory || bytes > context_.properties.allocation_bytes)
    return pages;
  exec::populate(pages.get(), bytes);
  const auto action = fmt::format("pin {}", format_bytes(bytes));
  auto buffer = created(action, api().clCreateBuffer, context_.handle(),
                        CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes, pages.get());
  cl_int status = CL_SUCCESS;
  api().clEnqueueMapBuffer(queue_.get(), buffer.get(), CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                           bytes, 0, nullptr, nullptr, &status);
  check(status, action);
  auto unpin = [this, held = buffer.release(), free = pages.get_deleter()](std::byte* memory) {
    api().clEnqueueUnmapMemObject(queue_.get(), held, memory, 0, nullptr, nullptr);
    api().clFinish(queue_.get());
    api().clReleaseMemObject(held);
    free(memory);
  };
  return {pages.release(), std::move(unpin)};
}

std::pair<const Memory::Allocation*, std::int64_t> Memory::find(const std::byte* address) const {
  const std::shared_lock lock(mutex_);
  if (auto found = allocations_.upper_bound(address); found != allocations_.begin()) {
    --found;
    if (const auto offset = address - found->first; offset <= found->second.bytes)
      return {&found->second, offset};
  }
  throw Error("internal error: an address is not in the OpenCL device's memory");
}

Location Memory::locate(const std::byte* address) const {
  if (address == nullptr) return {};
  const auto [allocation, offset] = find(address);
  return {allocation->buffer.get(), offset};
}

cl_mem Memory::buffer_from(const std::byte* address) const {
  const auto [allocation, offset] = find(address);
  if (offset == 0) return allocation->buffer.get();
  if (!allocation->tails.contains(offset)) {
    const Upgrade alone(dividing_);
    const cl_buffer_region region{static_cast<std::size_t>(offset),
                                  static_cast<std::size_t>(allocation->bytes - offset)};
    if (!allocation->tails.contains(offset)) {
      allocation->tails.emplace(
          offset, created("divide its memory", api().clCreateSubBuffer, allocation->buffer.get(),
                          CL_MEM_READ_WRITE, CL_BUFFER_CREATE_TYPE_REGION, &region));
    }
  }
  return allocation->tails.at(offset).get();
}

Location Memory::locate_nearby(const std::byte* address) const {
  const auto offset = find(address).second % (256 * MiB);
  return {buffer_from(address - offset), offset};
}

const std::byte* Memory::aligned(const std::byte* address) const {
  const auto offset = locate(address).offset;
  return address + (round_up(offset, context_.properties.alignment) - offset);
}

}  // namespace headrace::opencl
