#include "io/commit/pending_folder.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "core/errors.hpp"
#include "io/commit/new_file.hpp"
#include "io/commit/renaming.hpp"
#include "io/store/local.hpp"
#include "io/store/tree.hpp"

namespace headrace::io {

namespace fs = std::filesystem;

PendingFolder::PendingFolder(const FileLock& file_lock, bool sync)
    : file_lock_(file_lock), name_(printable(file_lock.path().string())), synced_(sync) {
  // Only its owner may enter, as what it holds may be meant for a folder that is closed to others.
  if (::mkdir(file_lock.temporary().c_str(), 0700) != 0)
    fail<ResourceError>("{}: cannot be created: {}", name_, system_message(errno));
}

fs::path PendingFolder::final_path(const fs::path& path) const {
  return without_last_slashes(file_lock_.path() / path);
}

void PendingFolder::make_folder(const fs::path& path) const {
  if (Stamp::of(draft() / path)) return;
  if (!path.empty()) make_folder(path.parent_path());
  const auto old = Stamp::of(final_path(path));
  if (old && old->device != Stamp::of(file_lock_.temporary())->device) {
    fail<ResourceError>(
        "{} is a file system of its own, so nothing can be moved into it at once; choose a folder "
        "within it",
        printable(final_path(path).string()));
  }
  create_folder(draft() / path, nullptr, name_);
  if (old) copy_permissions(open_to_read(final_path(path)), open_to_read(draft() / path), name_);
}

void PendingFolder::put(const fs::path& path) {
  steps_.push_back({without_last_slashes(draft() / path), final_path(path)});
}

void PendingFolder::put_text(const fs::path& path, const std::optional<std::string>& text) {
  const auto& step = steps_.emplace_back(
      Step{file_lock_.temporary() / std::to_string(steps_.size()), final_path(path)});
  if (!text) return;
  const auto old = step.found ? std::optional(open_to_read(step.theirs)) : std::nullopt;
  auto file = create_file(step.ours, old ? &*old : nullptr, name_);
  file.write(0, std::as_bytes(std::span(*text)));
  if (old) file.sync();
  file.close();
}

void PendingFolder::finish() const {
  if (synced_) sync_file_system(file_lock_.temporary(), name_);
}

void PendingFolder::check_unchanged() const {
  for (const auto& step : steps_) {
    if (Stamp::of(step.theirs) != step.found)
      fail<ResourceError>(
          "{} was written by another program meanwhile, and is left as that left it",
          printable(step.theirs.string()));
  }
}

int PendingFolder::take(const Step& step) const {
  if (!Stamp::of(step.theirs)) return rename_to_new(step.ours, step.theirs);
  if (!Stamp::of(step.ours)) return ::rename(step.theirs.c_str(), step.ours.c_str());
  std::error_code unknown;
  return fs::is_directory(step.ours, unknown)
             ? exchange_folders(step.ours, step.theirs, file_lock_.temporary())
             : exchange(step.ours, step.theirs);
}

void PendingFolder::publish() {
  check_unchanged();
  try {
    while (taken_ < steps_.size()) {
      const auto& step = steps_[taken_];
      if (take(step) != 0)
        fail<ResourceError>("{}: cannot be put in place: {}", printable(step.theirs.string()),
                            system_message(errno));
      ++taken_;
      if (synced_) sync_folder(folder_of(step.theirs), name_);
    }
  } catch (const Error&) {
    withdraw();
    throw;
  }
}

void PendingFolder::withdraw() noexcept {
  while (taken_ > 0) take(steps_[--taken_]);
}

void sync_file_system(const fs::path& folder, const std::string& name) {
  if (::syncfs(open_to_read(folder).descriptor()) != 0 && errno != ENOSYS)
    fail<ResourceError>("{}: cannot be written: {}", name, system_message(errno));
}

}  // namespace headrace::io
