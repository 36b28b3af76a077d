// These two go by the properties alone, so a test can give them those of a smaller device.
#pragma once

#include "backends/opencl/runtime/properties.hpp"
#include "exec/backend.hpp"

namespace headrace::opencl {

plan::DeviceModel model_of(const Properties& properties, const std::filesystem::path& cache);
std::unique_ptr<exec::Device> make_device(const Properties& properties,
                                          const exec::DeviceSettings& settings);

}  // namespace headrace::opencl
