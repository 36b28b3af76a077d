// The scheduler knows a device's memory by addresses, and OpenCL 1.2 by buffers and offsets. So
// each buffer gets a range of the host's addresses, behind which there is nothing.
#pragma once

#include <map>
#include <shared_mutex>

#include "backends/opencl/runtime/context.hpp"
#include "exec/memory.hpp"

namespace headrace::opencl {

struct Location {
  cl_mem buffer = nullptr;
  std::int64_t offset = 0;
};

/// It must outlast what it allocates. Several threads may call it at once.
class Memory {
 public:
  explicit Memory(const Context& context) : context_(context), queue_(context.make_queue()) {}

  /// Its first word is 0.
  exec::Buffer allocate(std::int64_t bytes);
  /// Pinned, if the device copies from it.
  exec::Buffer allocate_host(std::int64_t bytes);

  /// Of null, it is null.
  Location locate(const std::byte* address) const;

  /// NVIDIA's driver crashes if a buffer's sub-buffers come or go while another thread enqueues a
  /// command for it. So they last as long as it does, and whoever enqueues holds this.
  [[nodiscard]] std::shared_lock<std::shared_mutex> enqueueing() const {
    return std::shared_lock(dividing_);
  }

  // These two are for libraries, and need that lock.
  /// A buffer that starts at an aligned address.
  cl_mem buffer_from(const std::byte* address) const;
  /// The same place as `locate` gives, but at an offset of less than 256 MiB.
  Location locate_nearby(const std::byte* address) const;

  /// The first address from this one on at which a buffer can start.
  const std::byte* aligned(const std::byte* address) const;

 private:
  struct Allocation {
    Owned<cl_mem> buffer;
    std::int64_t bytes;
    mutable std::map<std::int64_t, Owned<cl_mem>> tails{};  ///< Sub-buffers, by their offsets.
  };

  /// The one that holds an address, and the offset in it.
  std::pair<const Allocation*, std::int64_t> find(const std::byte* address) const;

  const Context& context_;
  Owned<cl_command_queue> queue_;
  mutable std::shared_mutex mutex_;
  mutable std::shared_mutex dividing_;
  std::map<const std::byte*, Allocation> allocations_;
};

}  // namespace headrace::opencl
