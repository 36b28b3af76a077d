// Making files and folders, which may have to be as open or as closed as what they replace. These
// throw ResourceError.
#pragma once

#include "io/store/file.hpp"

namespace headrace::io {

/// Fails if the path is taken. `like`, unless it is null, gives it its owner, group, mode and
/// extended attributes. `name` is for messages.
File create_file(const std::filesystem::path& path, const File* like, const std::string& name);

/// The same for a folder of such files. Anyone may pass through it, so that their own access lists
/// decide.
void create_folder(const std::filesystem::path& path, const File* like, const std::string& name);

/// Owner, group, mode and extended attributes.
void copy_permissions(const File& from, const File& to, const std::string& name);

/// Waits until the names in a folder are on the disk.
void sync_folder(const std::filesystem::path& path, const std::string& name);

}  // namespace headrace::io
