#include "io/commit/shard_folders.hpp"

#include <unistd.h>

#include <fstream>
#include <iomanip>
#include <random>

#include "core/errors.hpp"
#include "io/commit/renaming.hpp"

namespace headrace::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view infix = ".shards-";
constexpr std::size_t token_digits = 16;
static_assert(infix.size() + token_digits == shard_folder_suffix_bytes);

fs::path note_beside(const fs::path& temporary) { return temporary.native() + "-shards"; }

bool is_shard_name(const std::string& name) {
  return name == shard_name(std::strtoul(name.c_str(), nullptr, 10));
}

/// Whatever else someone has put there stays, and the folder with it.
void remove_shards(const fs::path& folder) {
  std::error_code ignored;
  if (!fs::is_directory(fs::symlink_status(folder, ignored))) return;
  for (fs::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    if (is_shard_name(entry->path().filename())) ::unlink(entry->path().c_str());
  }
  ::rmdir(folder.c_str());
}

/// Whether nothing is lost with it: no name but this one leads to the file, if there is one.
bool is_last_name(const fs::path& path) {
  std::error_code absent;
  return fs::hard_link_count(path, absent) == 1 || absent == std::errc::no_such_file_or_directory;
}

void settle_change(const fs::path& temporary) {
  std::ifstream note(note_beside(temporary));
  const auto waiting = Stamp::of(temporary);
  if (!note || !is_last_name(temporary)) return;
  for (std::string verb, mark, name, folder;
       note >> verb >> mark >> std::quoted(name) >> std::quoted(folder);) {
    const auto file = temporary.parent_path() / name;
    const auto named = Stamp::of(file);
    // A file system that gives all files one inode tells nothing.
    if (!is_shard_folder_of(file, folder) || (named && waiting && named->inode == waiting->inode))
      continue;
    if (verb == "makes" ? waiting && mark == std::to_string(waiting->inode)
                        : named && mark == named->identity())
      remove_shards(temporary.parent_path() / folder);
  }
}

}  // namespace

std::string new_shard_folder(const fs::path& file) {
  std::random_device random;
  return fmt::format("{}{}{:08x}{:08x}", file.filename().native(), infix, random(), random());
}

bool is_shard_folder_of(const fs::path& file, std::string_view name) {
  const auto start = fmt::format("{}{}", file.filename().native(), infix);
  return name.starts_with(start) && name.size() == start.size() + token_digits &&
         name.find_first_not_of("0123456789abcdef", start.size()) == std::string_view::npos;
}

std::string shard_name(std::size_t number) { return fmt::format("{:03}.h5", number); }

void note_folders(const fs::path& file, const fs::path& temporary, FolderRole role,
                  const std::vector<std::string>& folders) {
  std::ofstream note(note_beside(temporary), std::ios::app);
  const auto stamp = Stamp::of(temporary);
  for (std::size_t i = 0; stamp && i < folders.size(); ++i) {
    note << (role == FolderRole::made ? "makes " + std::to_string(stamp->inode)
                                      : "replaces " + stamp->identity())
         << ' ' << std::quoted(file.filename().native()) << ' ' << std::quoted(folders[i]) << '\n';
  }
  note.close();
  if (!stamp || !note)
    fail<ResourceError>("{}: cannot be written: {}", printable(file.string()),
                        system_message(errno));
}

fs::path spare_name(const fs::path& temporary) { return temporary.native() + "-old"; }

void discard_temporary(const fs::path& temporary) noexcept {
  remove_workshop(temporary);
  ::unlink(spare_name(temporary).c_str());
  settle_change(temporary);
  ::unlink(note_beside(temporary).c_str());
  ::unlink(temporary.c_str());
}

void set_shards(OutputArray& array, std::vector<Box> shards, const std::filesystem::path& file) {
  array.shards = std::move(shards);
  if (array.shards.empty()) return;
  if (file.filename().native().size() + shard_folder_suffix_bytes > NAME_MAX)
    fail<ProgramError>("{} has too long a name for a folder of shards", printable(file.string()));
  array.shard_folder = new_shard_folder(file);
}

}  // namespace headrace::io
