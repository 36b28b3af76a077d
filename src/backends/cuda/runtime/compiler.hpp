// Compiles kernels with NVRTC, which needs no GPU and no driver.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace headrace::cuda {

/// For one of the toolkit's libraries: the loader's own search, then the toolkit of this build.
std::vector<std::string> toolkit_paths(const std::string& name);

/// Such as "13.0". Like the rest, it throws ResourceError if NVRTC is not installed.
std::string compiler_version();

/// Throws ResourceError unless NVRTC can compile for this architecture, such as 90.
void require_architecture(int architecture);

/// Machine code for what `codegen::cuda_text` has made. It comes from the folder `cache` if the
/// same compiler has made it with the same options before.
std::string compile(const std::string& source, int architecture,
                    const std::filesystem::path& cache);

}  // namespace headrace::cuda
