// Giving files and folders other names, on any file system. These return 0, or set `errno`.
#pragma once

#include <filesystem>

namespace headrace::io {

/// Fails if the name is taken.
int rename_to_new(const std::filesystem::path& from, const std::filesystem::path& to);

/// Gives two files each other's names. `name` leads to one of them at every moment.
int exchange(const std::filesystem::path& temporary, const std::filesystem::path& name);

/// The same for two folders, where the file system can. Otherwise the old one is in `workshop` for
/// a moment, and if the process is killed just then, `remove_workshop` puts it back.
int exchange_folders(const std::filesystem::path& temporary, const std::filesystem::path& name,
                     const std::filesystem::path& workshop);

/// Removes a folder and all in it.
void remove_workshop(const std::filesystem::path& workshop) noexcept;

}  // namespace headrace::io
