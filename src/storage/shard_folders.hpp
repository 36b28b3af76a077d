// The folders of shards beside a file, and which of them go when the file is replaced.
//
// A folder has its final name from the start, and a new one each time, so renaming the file is the
// one step that changes what readers see. Before a run makes any, it notes beside its temporary
// file which it makes, which it replaces, and that file's inode. Whoever clears up, the run itself
// or a later one, then tells by the inode's name whether the rename took place. If neither name
// leads to it, as when someone has moved the file since, no folder is removed.
#pragma once

#include <string>
#include <vector>

#include "storage/file.hpp"

namespace headrace::storage {

/// What a folder's name adds to the file's.
constexpr std::size_t shard_folder_suffix_bytes = 24;

/// FILE.shards-0123456789abcdef, without a path.
std::string new_shard_folder(const std::filesystem::path& file);
bool is_shard_folder_of(const std::filesystem::path& file, std::string_view name);
std::string shard_name(std::size_t number);

struct FolderChange {
  std::vector<std::string> made{};
  std::vector<std::string> replaced{};
};

/// `temporary` exists, and is to become `file`. Throws ResourceError.
void note_change(const std::filesystem::path& file, const std::filesystem::path& temporary,
                 const FolderChange& change);

/// Removes a temporary name, and the shards that the file has no use for.
void discard_temporary(const std::filesystem::path& temporary) noexcept;

}  // namespace headrace::storage
