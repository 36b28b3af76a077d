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

  /// For a library: a buffer that holds a stretch, and starts as near to it as the device allows.
  struct Part {
    Owned<cl_mem> buffer;
    std::int64_t offset = 0;
  };
  Part part(const std::byte* address, std::int64_t bytes) const;
  /// The first address from this one on at which such a buffer can start.
  const std::byte* aligned(const std::byte* address) const;

 private:
  struct Allocation {
    Owned<cl_mem> buffer;
    std::int64_t bytes;
  };

  const Context& context_;
  Owned<cl_command_queue> queue_;
  mutable std::shared_mutex mutex_;
  std::map<const std::byte*, Allocation> allocations_;
};

}  // namespace headrace::opencl
