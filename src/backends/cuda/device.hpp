// The parts of `exec::Backend`, which backend.cpp puts together.
#pragma once

#include "exec/backend.hpp"

namespace headrace::cuda {

using Settings = exec::DeviceSettings;
using exec::Lent;

plan::DeviceModel model_of(int ordinal);
std::unique_ptr<exec::Device> make_device(const Settings& settings);

/// NVTX, if this process runs under a tool such as Nsight.
exec::Profiler attached_profiler();
std::function<double()> energy_meter(int ordinal);

std::shared_ptr<Lent> lent(std::span<const std::byte> memory, DType dtype, Shape shape,
                           std::shared_ptr<const void> owner);
std::shared_ptr<void> allocate(int ordinal, std::int64_t bytes);

}  // namespace headrace::cuda
