#include "io/store/local.hpp"

#include <fcntl.h>

#include "core/errors.hpp"
#include "io/remote/remote_store.hpp"
#include "io/remote/url.hpp"
#include "io/store/glob.hpp"

namespace headrace::io {
namespace {

class LocalStore final : public Store {
 public:
  BlobPtr open(const std::filesystem::path& key, Retention retention,
               std::string label) const override {
    return std::make_shared<LocalBlob>(key, open_to_read(key), retention, std::move(label));
  }

  std::vector<std::filesystem::path> find(
      const std::filesystem::path& pattern,
      const std::vector<std::filesystem::path>& except) const override {
    return expand_glob(pattern, except);
  }
};

}  // namespace

const Store& store_of(const std::filesystem::path& key) {
  static const LocalStore files;
  return is_url(key) ? remote_store() : files;
}

bool has_key(const std::filesystem::path& key) {
  try {
    return store_of(key).open(key, Retention::cached, {}) != nullptr;
  } catch (const NoSuchKey&) {
    return false;
  }
}

File open_to_read(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const auto name = printable(path.string());
  if (descriptor >= 0) return {descriptor, name};
  if (errno == EMFILE)
    fail<ResourceError>("{}: {}; raise 'ulimit -n'", name, system_message(errno));
  fail<InputError>("{}: {}", name, system_message(errno));
}

LocalBlob::LocalBlob(const std::filesystem::path& path, File open, Retention retention,
                     std::string label, bool grows)
    : path_(std::filesystem::absolute(path)),
      label_(std::move(label)),
      stamp_(open.status()),
      grows_(grows),
      file_(std::make_shared<Readable>(std::move(open)), retention, [this] {
        auto file = std::make_shared<Readable>(open_to_read(path_));
        check_is(Stamp(file->status()));
        return file;
      }) {}

void LocalBlob::check_unchanged() const {
  check_is(file_.pinned() != nullptr ? Stamp(file_.pinned()->status()) : Stamp::of(path_));
}

std::filesystem::path LocalBlob::present_path() const {
  check_unchanged();
  return file_.pinned() != nullptr ? file_.pinned()->present_path() : path_;
}

void LocalBlob::check_is(const std::optional<Stamp>& now) const {
  const bool has_grown =
      grows_ && now && now->inode == stamp_.inode && now->device == stamp_.device;
  if (now != stamp_ && !has_grown)
    fail<InputError>("{}: the file has changed since it was opened", label_);
}

}  // namespace headrace::io
