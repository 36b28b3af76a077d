// Compiled kernels on disk. An entry holds its whole key and a checksum, so one that is torn, or
// belongs to another key, is a miss. Processes may share a folder. A folder that is empty or cannot
// be written only costs time.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace headrace::cuda {

std::optional<std::string> load_cached(const std::filesystem::path& folder, const std::string& key);
void save_cached(const std::filesystem::path& folder, const std::string& key,
                 const std::string& value);

}  // namespace headrace::cuda
