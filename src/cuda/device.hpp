// The CUDA back end. Its libraries are loaded on first use, and no other header of it is for use
// outside. In a build without the toolkit, absent.cpp stands in.
#pragma once

#include <filesystem>
#include <headrace/inspect.hpp>

#include "exec/device.hpp"

namespace headrace::cuda {

struct Settings {
  int ordinal = 0;
  int block_threads = 0;        ///< 0 asks the occupancy API.
  std::filesystem::path cache;  ///< Of compiled kernels; empty for none.
};

/// Throws ResourceError that says what is missing.
std::unique_ptr<exec::Device> make_device(const Settings& settings);

/// The driver, the compiler and each GPU.
std::vector<Finding> inspect();

}  // namespace headrace::cuda
