// The first OpenCL device, which in CI is PoCL's, as it is and with other limits imposed.
#pragma once

#include "backends/opencl/backend.hpp"
#include "backends/opencl/device.hpp"
#include "support/device_checks.hpp"

namespace headrace::test {

inline Opener opencl_with(const std::function<void(opencl::Properties&)>& impose) {
  return [impose](int block_threads) {
    auto properties = opencl::usable_device(0);
    impose(properties);

    return opencl::make_device(properties, {.block_threads = block_threads});
  };
}

inline void as_it_is(opencl::Properties& /*device*/) {}

/// A card on a bus, with the least that OpenCL 1.2 or any GPU in use offers.
inline void as_small_card(opencl::Properties& device) {
  device.is_serial = device.shares_host_memory = false;
  device.has_exact_floats = true;  // Oclgrind's are, though it does not say so.
  device.units = 1;
  device.group_threads = 64;
  device.local_bytes = 16 * KiB;
  device.constant_bytes = 64 * KiB;
  device.parameter_bytes = 1024;
  device.alignment = std::max<std::int64_t>(device.alignment, 512);
}

inline void as_small_card_without_doubles(opencl::Properties& device) {
  as_small_card(device);
  device.has_doubles = false;
}

}  // namespace headrace::test
