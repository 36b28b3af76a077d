// The devices of all platforms, and what each says of itself.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/opencl/runtime/api.hpp"

namespace headrace::opencl {

struct Properties {
  cl_platform_id platform_id = nullptr;
  cl_device_id id = nullptr;
  int ordinal = 0;
  std::string name{};
  std::string platform{};
  std::string driver{};
  std::string obstacle{};  ///< Why it cannot be used, if it cannot.

  bool is_gpu = false;
  bool is_serial = false;  ///< See `codegen::Variant`.
  bool shares_host_memory = false;
  bool has_doubles = false;
  /// Whether it keeps subnormal floats, and rounds their quotients and roots correctly.
  bool has_exact_floats = false;

  std::int64_t units = 1;
  std::int64_t group_threads = 1;  ///< The most in a work-group.
  std::int64_t local_bytes = 0;
  std::int64_t constant_bytes = 0;
  std::int64_t parameter_bytes = 0;
  std::int64_t memory_bytes = 0;
  std::int64_t allocation_bytes = 0;  ///< The most in one buffer.
  std::int64_t alignment = 1;         ///< Of a part of a buffer, in bytes.

  /// The least comes first: cards, then GPUs in the host's processor, then the rest.
  int preference() const {
    return !obstacle.empty() ? 3 : !is_gpu ? 2 : shares_host_memory ? 1 : 0;
  }
};

/// Throws ResourceError if there is none.
const std::vector<Properties>& devices();
/// Throws ResourceError unless it exists and can be used.
const Properties& usable_device(int ordinal);

}  // namespace headrace::opencl
