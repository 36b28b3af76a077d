#include "io/formats/hdf5/write/writable_file.hpp"

#include <unistd.h>

#include <algorithm>

#include "io/formats/hdf5/write/create.hpp"

namespace headrace::io::hdf5 {
namespace {

/// So many are open whatever the budget.
constexpr std::int64_t least_open_files = 16;
constexpr std::int64_t datasets_for_each_file = 16;
/// With its datasets.
constexpr std::int64_t open_file_bytes = MiB;

/// Each takes a descriptor too.
std::int64_t affordable_files(std::int64_t spare_bytes) {
  return std::max(least_open_files, std::min<std::int64_t>(spare_bytes / open_file_bytes,
                                                           ::sysconf(_SC_OPEN_MAX) / 8));
}

std::int64_t open_datasets = 0;  ///< Of all files.

/// Outputs are written in turn, over and over, so the one that was opened last makes room.
std::vector<WritableFile*>& open_files() {
  static auto& files = *new std::vector<WritableFile*>();
  return files;
}

}  // namespace

WritableFile::WritableFile(std::filesystem::path path, bool added, std::string label,
                           std::int64_t spare_bytes)
    : path_(std::move(path)),
      added_(added),
      label_(std::move(label)),
      most_files_(affordable_files(spare_bytes)) {}

WritableFile::~WritableFile() {
  const Lock lock;
  release();
}

hid_t WritableFile::id() {
  if (id_.valid()) return id_;
  if (!failure_.empty()) close();
  if (std::ssize(open_files()) >= most_files_) open_files().back()->release();
  id_ = open_for_writing(path_, {.is_empty = is_empty_, .is_foreign = added_}, label_);
  is_empty_ = false;
  open_files().push_back(this);
  return id_;
}

hid_t WritableFile::dataset(const std::string& path) {
  if (const auto open = datasets_.find(path); open != datasets_.end()) return open->second;
  if (open_datasets >= datasets_for_each_file * most_files_ && !datasets_.empty()) {
    --open_datasets;
    check<ResourceError>(H5Dclose(datasets_.extract(datasets_.begin()).mapped().release()), label_);
  }
  Handle opened(check<ResourceError>(H5Dopen2(id(), path.c_str(), H5P_DEFAULT), label_));
  ++open_datasets;
  return datasets_[path] = std::move(opened);
}

void WritableFile::close() {
  release();
  if (!failure_.empty()) fail<ResourceError>("{}: {}", label_, failure_);
}

void WritableFile::release() noexcept {
  if (!id_.valid()) return;
  std::erase(open_files(), this);
  open_datasets -= std::ssize(datasets_);
  for (auto& entry : std::exchange(datasets_, {})) {
    if (H5Dclose(entry.second.release()) < 0) failure_ = error_cause();
  }
  if (H5Fclose(id_.release()) < 0) failure_ = error_cause();
}

}  // namespace headrace::io::hdf5
