// The folders of shards beside a file, and which of them go when the file is replaced.
//
// A folder has its final name from the start, and a new one each time, so renaming the file is the
// one step that changes what readers see. A run notes beside its temporary file which folders that
// makes and which it replaces. Whoever clears up, the run itself or a later one, removes the first
// if that file still has the temporary name, and the second if it has the final one. If it has
// neither, as when someone has moved it since, no folder is removed.
#pragma once

#include <string>
#include <vector>

#include "io/chunked/output_array.hpp"
#include "io/store/file.hpp"

namespace headrace::io {

/// What a folder's name adds to the file's.
constexpr std::size_t shard_folder_suffix_bytes = 24;

/// Gives an array of this file these shards, which may be none, and a folder for them.
void set_shards(OutputArray& array, std::vector<Box> shards, const std::filesystem::path& file);

/// FILE.shards-0123456789abcdef, without a path.
std::string new_shard_folder(const std::filesystem::path& file);
bool is_shard_folder_of(const std::filesystem::path& file, std::string_view name);
std::string shard_name(std::size_t number);

enum class FolderRole : std::uint8_t { made, replaced };

/// `temporary` is to become `file`. Folders are noted before they are made, and those that it
/// replaces once it is complete. Throws ResourceError.
void note_folders(const std::filesystem::path& file, const std::filesystem::path& temporary,
                  FolderRole role, const std::vector<std::string>& folders);

/// Where two names cannot be exchanged, the old file has this one for a moment.
std::filesystem::path spare_name(const std::filesystem::path& temporary);

/// Removes a temporary name, and the shards that the file has no use for.
void discard_temporary(const std::filesystem::path& temporary) noexcept;

}  // namespace headrace::io
