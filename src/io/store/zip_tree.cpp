#include <zip.h>

#include <map>
#include <mutex>

#include "core/errors.hpp"
#include "io/store/tree.hpp"

namespace headrace::io {
namespace {

/// libzip's view of a blob. One thread at a time may use it.
class Archive {
 public:
  explicit Archive(BlobPtr file) : blob(std::move(file)) {
    zip_error_t error;
    zip_error_init(&error);
    auto* source = zip_source_function_create(serve, this, &error);
    if (source == nullptr) throw std::bad_alloc();
    zip.reset(zip_open_from_source(source, ZIP_RDONLY, &error));
    if (zip) return;
    zip_source_free(source);
    const std::string cause = zip_error_strerror(&error);
    zip_error_fini(&error);
    explain_failure();
    fail<InputError>("it is truncated, or no sound zip file: {}", cause);
  }

  /// Throws what has kept the blob from being read, if anything has.
  void explain_failure() {
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  BlobPtr blob;
  std::mutex mutex;

 private:
  static zip_int64_t serve(void* state, void* data, zip_uint64_t bytes, zip_source_cmd_t command) {
    auto& self = *static_cast<Archive*>(state);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_READ:
        return self.read({static_cast<std::byte*>(data),
                          std::min<std::size_t>(bytes, self.blob->bytes() - self.at_)});
      case ZIP_SOURCE_TELL: return self.at_;
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&self.error_, data, bytes);
      case ZIP_SOURCE_SEEK: {
        const auto at =
            zip_source_seek_compute_offset(self.at_, self.blob->bytes(), data, bytes, &self.error_);
        if (at >= 0) self.at_ = at;
        return at < 0 ? -1 : 0;
      }
      case ZIP_SOURCE_STAT: {
        auto* status = static_cast<zip_stat_t*>(data);
        status->size = self.blob->bytes();
        status->valid |= ZIP_STAT_SIZE;
        return sizeof *status;
      }
      default: return 0;
    }
  }

  zip_int64_t read(std::span<std::byte> to) {
    try {
      blob->reader()->read(at_, to, Route::cached);
      at_ += std::ssize(to);
      return std::ssize(to);
    } catch (const std::exception&) {
      failure_ = std::current_exception();
      zip_error_set(&error_, ZIP_ER_READ, EIO);
      return -1;
    }
  }

  std::int64_t at_ = 0;
  zip_error_t error_{};
  std::exception_ptr failure_;

 public:
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip{nullptr, zip_discard};
};

class ZipEntry final : public Blob,
                       public ByteReader,
                       public std::enable_shared_from_this<ZipEntry> {
 public:
  ZipEntry(std::shared_ptr<Archive> archive, zip_uint64_t index) : archive_(std::move(archive)) {
    const std::scoped_lock lock(archive_->mutex);
    if (zip_stat_index(archive_->zip.get(), index, 0, &status_) != 0 || status_.size >> 60 != 0)
      throw InputError("its entry in the zip file is damaged");
  }

  std::int64_t bytes() const override { return static_cast<std::int64_t>(status_.size); }
  std::string identity() const override { return archive_->blob->identity(); }
  std::shared_ptr<const ByteReader> reader() const override { return shared_from_this(); }
  void check_unchanged() const override { archive_->blob->check_unchanged(); }
  bool is_cached(std::int64_t /*offset*/) const override { return true; }

  void read(std::int64_t offset, std::span<std::byte> to, Route /*route*/) const override {
    if (to.empty()) return;
    const std::scoped_lock lock(archive_->mutex);
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(
        zip_fopen_index(archive_->zip.get(), status_.index, 0), zip_fclose);
    const auto check = [&](bool done) {
      archive_->explain_failure();
      if (!done)
        fail<InputError>("the zip file is damaged: {}",
                         file ? zip_file_strerror(file.get()) : zip_strerror(archive_->zip.get()));
    };
    check(file != nullptr);
    if (status_.comp_method == ZIP_CM_STORE && offset > 0)
      check(zip_fseek(file.get(), offset, SEEK_SET) == 0);
    // What is compressed can only be read from its start.
    std::vector<std::byte> skipped(
        status_.comp_method == ZIP_CM_STORE ? 0 : std::min(offset, 64 * KiB));
    for (auto left = offset; left > 0 && !skipped.empty(); left -= std::ssize(skipped))
      check(zip_fread(file.get(), skipped.data(), std::min(left, std::ssize(skipped))) > 0);
    check(zip_fread(file.get(), to.data(), to.size()) == std::ssize(to));
    // Reading past the end has the checksum verified.
    if (std::byte past{}; offset == 0 && std::ssize(to) == bytes())
      check(zip_fread(file.get(), &past, 1) == 0);
  }

 private:
  std::shared_ptr<Archive> archive_;
  zip_stat_t status_{};
};

class ZipTree final : public Tree {
 public:
  explicit ZipTree(BlobPtr file) : archive_(std::make_shared<Archive>(std::move(file))) {
    auto* zip = archive_->zip.get();
    for (zip_int64_t i = 0; i < zip_get_num_entries(zip, 0); ++i) {
      const char* text = zip_get_name(zip, i, 0);
      std::string_view name = text != nullptr ? text : "/";
      if (name.starts_with("./")) name.remove_prefix(2);
      // A key that was written again is there twice, and the last counts.
      if (!name.empty() && !name.ends_with('/') && !name.starts_with("__MACOSX/"))
        entries_[name] = i;
    }
    if (entries_.empty()) return;
    const auto first = entries_.begin()->first;
    const auto folder = first.substr(0, first.find('/') + 1);
    if (entries_.rbegin()->first.starts_with(folder)) root_ = folder;
  }

  BlobPtr find(const std::string& key, Likely /*likely*/) const override {
    const auto found = entries_.find(root_ + key);
    return found == entries_.end() ? nullptr : std::make_shared<ZipEntry>(archive_, found->second);
  }

  BlobPtr find_metadata(const std::string& key, std::string /*label*/) const override {
    return find(key, {});
  }

  std::optional<std::vector<std::string>> branches(const std::string& prefix) const override {
    std::vector<std::string> names;
    for (const auto& entry : under(prefix)) {
      const auto rest = entry.first.substr(root_.size() + prefix.size());
      const auto name = rest.substr(0, rest.find('/'));
      if (name != rest && (names.empty() || names.back() != name)) names.emplace_back(name);
    }
    return names;
  }

  /// That of the file is enough.
  std::uint64_t state(const std::string& /*prefix*/, const Keys& /*keys*/) const override {
    return 0;
  }

  std::uint64_t bytes(const std::string& prefix) const override {
    std::uint64_t all = 0;
    for (const auto& entry : under(prefix)) all += ZipEntry(archive_, entry.second).bytes();
    return all;
  }

 private:
  using Entries = std::map<std::string_view, zip_uint64_t>;
  struct Stretch {
    Entries::const_iterator first;
    Entries::const_iterator last;
    Entries::const_iterator begin() const { return first; }
    Entries::const_iterator end() const { return last; }
  };

  Stretch under(const std::string& prefix) const {
    return {entries_.lower_bound(root_ + prefix), entries_.lower_bound(root_ + prefix + '\xff')};
  }

  std::shared_ptr<Archive> archive_;
  Entries entries_;  ///< The archive holds their names.
  std::string root_;
};

}  // namespace

TreePtr zip_tree(BlobPtr file) { return std::make_shared<ZipTree>(std::move(file)); }

}  // namespace headrace::io
