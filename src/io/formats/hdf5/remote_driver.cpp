#include "io/formats/hdf5/remote_driver.hpp"

#include <cstring>
#include <map>

#include "io/codecs/framing.hpp"
#include "io/formats/hdf5/driver.hpp"
#include "io/remote/uploads.hpp"
#include "io/remote/url.hpp"

namespace headrace::io::hdf5 {
namespace {

std::exception_ptr& remote_failure() {
  thread_local std::exception_ptr failure;
  return failure;
}

std::map<std::string, std::string>& words_by_origin() {
  static auto& words = *new std::map<std::string, std::string>();
  return words;
}

/// The leaves of the oldest kind of chunk index lie scattered among the chunks, and libhdf5 would
/// wait for each in turn. So once a second is read, the next ones are fetched.
class Leaves {
 public:
  void note(const Blob& file, std::int64_t address, Bytes read) {
    constexpr std::size_t header = 24;
    constexpr std::size_t most_children = 64;
    constexpr std::size_t lead = 12;
    if (read.size() <= header + 8 * most_children || std::memcmp(read.data(), "TREE\1", 5) != 0)
      return;
    if (read[5] == std::byte{0}) {
      const auto found = next_.find(address);
      const bool is_second = found != next_.end() && std::exchange(has_read_one_, true);
      for (auto [i, leaf] = std::pair(std::size_t{0}, found);
           is_second && i < lead && leaf != next_.end(); ++i) {
        file.expect(leaf->second, std::ssize(read));
        leaf = next_.find(leaf->second);
      }
      return;
    }
    if (read[5] != std::byte{1}) return;
    if (next_.size() > 64 * most_children) next_.clear();
    const auto key = (read.size() - header - 8 * most_children) / (most_children + 1);
    const auto child = [&](std::size_t i) {
      return static_cast<std::int64_t>(
          little_endian(read.subspan(header + key + i * (key + 8), 8)));
    };
    for (std::size_t i = 1;
         i < std::min<std::size_t>(little_endian(read.subspan(6, 2)), most_children); ++i)
      next_[child(i - 1)] = child(i);
  }

 private:
  std::map<std::int64_t, std::int64_t> next_;
  bool has_read_one_ = false;
};

struct RemoteFile : H5FD_t {
  BlobPtr blob{};
  haddr_t end = 0;  ///< Of the addresses that libhdf5 uses.
  Leaves leaves{};
};

RemoteFile& remote_file(const H5FD_t* file) {
  return *static_cast<RemoteFile*>(const_cast<H5FD_t*>(file));
}

H5FD_t* open_remote(const char* name, unsigned flags, hid_t /*access*/, haddr_t /*most*/) {
  try {
    const auto url = url_named(name);
    if (!url || (flags & H5F_ACC_RDWR) != 0 || remote_failure()) return nullptr;
    return new RemoteFile{{}, store_of(*url).open(*url, Retention::pinned, {})};
  } catch (const NoSuchKey&) {
    return nullptr;
  } catch (...) {
    remote_failure() = std::current_exception();
    return nullptr;
  }
}

herr_t read_remote(H5FD_t* file, H5FD_mem_t /*type*/, hid_t /*transfer*/, haddr_t address,
                   std::size_t size, void* to) {
  if (only_notes(address, size, to)) return 0;
  if (remote_failure()) return -1;
  auto& own = remote_file(file);
  const auto at = static_cast<std::int64_t>(std::min<haddr_t>(address, own.blob->bytes()));
  const std::span all(static_cast<std::byte*>(to), size);
  const auto there = all.first(std::min<std::size_t>(size, own.blob->bytes() - at));
  std::ranges::fill(all.subspan(there.size()), std::byte{});
  try {
    own.blob->reader()->read(at, there, Route::cached);
    own.leaves.note(*own.blob, at, all);
    return 0;
  } catch (...) {
    remote_failure() = std::current_exception();
    return -1;
  }
}

hid_t register_remote_driver() {
  auto kind = plain_driver();
  kind.open = open_remote;
  kind.read = read_remote;
  kind.close = [](H5FD_t* file) {
    delete &remote_file(file);
    return 0;
  };
  kind.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return remote_file(file).end; };
  kind.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    remote_file(file).end = end;
    return 0;
  };
  kind.get_eof = [](const H5FD_t* file, H5FD_mem_t) {
    return static_cast<haddr_t>(remote_file(file).blob->bytes());
  };
  kind.get_handle = [](H5FD_t* file, hid_t, void** handle) {
    *handle = &remote_file(file).blob;
    return 0;
  };
  kind.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, std::size_t, const void*) { return -1; };
  kind.query = nullptr;
  kind.truncate = nullptr;
  kind.lock = nullptr;
  kind.unlock = nullptr;
  return check<ResourceError>(H5FDregister(&kind), "libhdf5's file driver");
}

}  // namespace

hid_t remote_driver() {
  static const hid_t id = register_remote_driver();
  return id;
}

std::string name_for_driver(const std::filesystem::path& url) {
  const Url parts(url);
  auto& word = words_by_origin()[parts.origin];
  if (word.empty()) word = fmt::format("/{}/", random_word());
  return word + parts.path;
}

std::optional<std::filesystem::path> url_named(const std::string& name) {
  const bool has_dots =
      name.find("/./") != std::string::npos || name.find("/../") != std::string::npos;
  const auto plain = has_dots ? std::filesystem::path(name).lexically_normal().native() : name;
  for (const auto& [origin, word] : words_by_origin()) {
    if (plain.starts_with(word)) return origin + plain.substr(word.size() - 1);
  }
  return std::nullopt;
}

BlobPtr blob_of(hid_t object) { return *static_cast<const BlobPtr*>(driver_handle_of(object)); }

std::exception_ptr take_remote_failure() { return std::exchange(remote_failure(), nullptr); }

}  // namespace headrace::io::hdf5
