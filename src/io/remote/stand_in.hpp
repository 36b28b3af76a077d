#pragma once

#include <filesystem>

namespace headrace::io {

/// The local file that stands for a remote output: it is what is locked, what checkpoints lie
/// beside, and where a single file is built. It is the same in every run with this `scratch`, which
/// may be empty. A local output stands for itself. Throws ProgramError or ResourceError.
std::filesystem::path stand_in_for(const std::filesystem::path& output,
                                   const std::filesystem::path& scratch);

}  // namespace headrace::io
