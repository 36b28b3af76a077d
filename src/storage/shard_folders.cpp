#include "storage/shard_folders.hpp"

#include <unistd.h>

#include <fstream>
#include <iomanip>
#include <random>
#include <sstream>

#include "core/errors.hpp"
#include "storage/new_file.hpp"

namespace headrace::storage {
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

void settle_change(const fs::path& temporary) {
  std::ifstream note(note_beside(temporary));
  std::uint64_t inode = 0;
  std::string name;
  if (!(note >> inode >> std::quoted(name))) return;
  const auto file = temporary.parent_path() / name;
  const auto leads_there = [&](const fs::path& path) {
    const auto stamp = Stamp::of(path);
    return stamp && stamp->inode == inode;
  };
  std::error_code ignored;
  const bool published = leads_there(file);
  if (published == leads_there(temporary)) return;
  // Where renaming is linking, it may have been published, and then moved.
  if (!published && fs::hard_link_count(temporary, ignored) != 1) return;
  for (std::string fate; note >> fate >> std::quoted(name);) {
    if (fate == (published ? "replaces" : "makes") && is_shard_folder_of(file, name))
      remove_shards(temporary.parent_path() / name);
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

void note_change(const fs::path& file, const fs::path& temporary, const FolderChange& change) {
  if (change.made.empty() && change.replaced.empty()) return;
  const auto label = printable(file.string());
  const auto stamp = Stamp::of(temporary);
  if (!stamp) fail<ResourceError>("{}: cannot be written: {}", label, system_message(errno));
  std::ostringstream note;
  note << std::to_string(stamp->inode) << ' ' << std::quoted(file.filename().native()) << '\n';
  for (const auto& name : change.made) note << "makes " << std::quoted(name) << '\n';
  for (const auto& name : change.replaced) note << "replaces " << std::quoted(name) << '\n';
  auto written = create_file(note_beside(temporary), nullptr, label);
  written.write(0, std::as_bytes(std::span(note.view())));
  written.close();
}

void discard_temporary(const fs::path& temporary) noexcept {
  settle_change(temporary);
  ::unlink(note_beside(temporary).c_str());
  ::unlink(temporary.c_str());
}

}  // namespace headrace::storage
