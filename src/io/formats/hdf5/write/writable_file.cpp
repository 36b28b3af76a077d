#include "io/formats/hdf5/write/writable_file.hpp"

#include "io/formats/hdf5/write/create.hpp"

namespace headrace::io::hdf5 {
namespace {

constexpr std::size_t most_open_files = 24;
constexpr std::size_t most_open_datasets = 32;

/// Outputs are written in turn, over and over, so the one that was opened last makes room.
std::vector<WritableFile*>& open_files() {
  static auto& files = *new std::vector<WritableFile*>();
  return files;
}

}  // namespace

WritableFile::WritableFile(std::filesystem::path path, bool added, std::string label)
    : path_(std::move(path)), added_(added), label_(std::move(label)) {}

WritableFile::~WritableFile() {
  const Lock lock;
  release();
}

hid_t WritableFile::id() {
  if (id_.valid()) return id_;
  if (!failure_.empty()) close();
  if (open_files().size() == most_open_files) open_files().back()->release();
  id_ = open_for_writing(path_, {.is_empty = is_empty_, .is_foreign = added_}, label_);
  is_empty_ = false;
  open_files().push_back(this);
  return id_;
}

hid_t WritableFile::dataset(const std::string& path) {
  if (const auto open = datasets_.find(path); open != datasets_.end()) return open->second;
  if (datasets_.size() == most_open_datasets)
    check<ResourceError>(H5Dclose(datasets_.extract(datasets_.begin()).mapped().release()), label_);
  Handle opened(check<ResourceError>(H5Dopen2(id(), path.c_str(), H5P_DEFAULT), label_));
  return datasets_[path] = std::move(opened);
}

void WritableFile::close() {
  release();
  if (!failure_.empty()) fail<ResourceError>("{}: {}", label_, failure_);
}

void WritableFile::release() noexcept {
  if (!id_.valid()) return;
  std::erase(open_files(), this);
  for (auto& entry : std::exchange(datasets_, {})) {
    if (H5Dclose(entry.second.release()) < 0) failure_ = error_cause();
  }
  if (H5Fclose(id_.release()) < 0) failure_ = error_cause();
}

}  // namespace headrace::io::hdf5
