#include <fcntl.h>

#include <algorithm>
#include <ctime>

#include "core/errors.hpp"
#include "io/remote/url.hpp"
#include "io/store/local.hpp"
#include "io/store/tree.hpp"

namespace headrace::io {
namespace {

namespace fs = std::filesystem;

using Moment = std::pair<std::int64_t, std::int64_t>;

Moment this_moment() {
  timespec time{};
  ::clock_gettime(CLOCK_REALTIME, &time);
  return {time.tv_sec, time.tv_nsec};
}

class FolderTree final : public Tree {
 public:
  explicit FolderTree(const fs::path& folder) : root_(fs::absolute(folder) / "") {}

  BlobPtr find(const std::string& key, Likely /*likely*/) const override {
    auto file = open_key(key);
    require_old(file ? file->status() : nearest_to(key));
    return file ? std::make_shared<LocalBlob>(root_ + key, std::move(*file), Retention::pinned, key)
                : nullptr;
  }

  BlobPtr find_metadata(const std::string& key, std::string label) const override {
    auto file = open_key(key);
    if (!file) nearest_to(key);
    return file ? std::make_shared<LocalBlob>(root_ + key, std::move(*file), Retention::cached,
                                              std::move(label))
                : nullptr;
  }

  std::optional<std::vector<std::string>> branches(const std::string& prefix) const override {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(root_ + prefix, error), end; entry != end;
         entry.increment(error)) {
      if (std::error_code absent; entry->is_directory(absent) && !leads_back(*entry))
        names.push_back(entry->path().filename());
    }
    if (error) throw InputError(error.message());
    std::ranges::sort(names);
    return names;
  }

  std::uint64_t state(const std::string& prefix, const Keys& /*keys*/) const override {
    return summary(prefix).state;
  }
  std::uint64_t bytes(const std::string& prefix) const override { return summary(prefix).bytes; }

 private:
  struct Summary {
    std::uint64_t bytes = 0;
    std::uint64_t state = 0;
  };

  Summary summary(const std::string& prefix) const {
    Summary all;
    std::error_code error;
    for (fs::recursive_directory_iterator
             entry(root_ + prefix, fs::directory_options::follow_directory_symlink, error),
         end;
         entry != end; entry.increment(error)) {
      struct stat status {};
      if (leads_back(*entry)) entry.disable_recursion_pending();
      if (::stat(entry->path().c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
      const auto text = entry->path().native().substr(root_.size()) + Stamp(status).identity();
      all.bytes += status.st_size;
      all.state += hash_of(std::as_bytes(std::span(text)), 0);
    }
    if (error) throw InputError(error.message());
    return all;
  }

  /// Whether it is a link to one of the folders on the way to it.
  static bool leads_back(const fs::directory_entry& entry) {
    std::error_code absent;
    if (!entry.is_symlink(absent)) return false;
    for (auto above = entry.path(); above.has_relative_path();) {
      above = above.parent_path();
      if (fs::equivalent(above, entry.path(), absent)) return true;
    }
    return false;
  }

  std::optional<File> open_key(const std::string& key) const {
    File file(::open((root_ + key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK), key);
    if (file.descriptor() >= 0) return file;
    if (errno == EMFILE) fail<ResourceError>("{}; raise 'ulimit -n'", system_message(errno));
    if (errno != ENOENT) fail<InputError>("{}: {}", printable(key), system_message(errno));
    return std::nullopt;
  }

  /// The last folder that exists on the way to a key that does not. A link whose target is missing
  /// is no absent key.
  struct stat nearest_to(const std::string& key) const {
    struct stat status {};
    auto path = root_ + key;
    while (::lstat(path.c_str(), &status) != 0 && path.size() >= root_.size())
      path.resize(path.rfind('/'));
    if (::stat(path.c_str(), &status) != 0)
      fail<InputError>("{} {}", printable(path),
                       path.size() < root_.size() ? "has gone" : "is a link that leads nowhere");
    return status;
  }

  /// A time in the future comes from another clock, and says nothing.
  void require_old(const struct stat& status) const {
    const Moment changed{status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    if (changed > opened_ && changed <= this_moment())
      throw InputError("it has changed since the array was opened");
  }

  std::string root_;
  Moment opened_ = this_moment();
};

}  // namespace

TreePtr folder_tree(const fs::path& folder) { return std::make_shared<FolderTree>(folder); }

bool is_array_folder(const fs::path& path) {
  return std::ranges::any_of(std::array{"zarr.json", ".zarray", ".zgroup"}, [&](const char* name) {
    std::error_code absent;
    if (is_url(path)) return has_key(path / name);
    return !path.empty() && fs::exists(path / name, absent);
  });
}

fs::path without_last_slashes(const fs::path& path) {
  return path.has_filename() || !path.has_relative_path() ? path : path.parent_path();
}

}  // namespace headrace::io
