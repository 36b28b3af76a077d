// Compiled kernels on disk. An entry holds its whole key and a checksum, so one that is torn, or
// belongs to another key, is a miss. Processes may share a folder. A folder that is empty or cannot
// be written only costs time.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace headrace::platform {

/// Empty if it cannot be read.
std::string contents_of(const std::filesystem::path& file);

/// The entry for this key, which is made and added if there is none.
std::string cached(const std::filesystem::path& folder, const std::string& key,
                   const std::function<std::string()>& make);

}  // namespace headrace::platform
