#include "io/formats/hdf5/driver.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "io/formats/hdf5/filters.hpp"
#include "io/formats/hdf5/remote_driver.hpp"
#include "io/remote/url.hpp"
#include "io/store/file.hpp"

namespace headrace::io::hdf5 {
namespace {

/// Guarded by the library's lock. A driver's callbacks carry no data of ours.
struct Driver {
  hid_t id = -1;
  decltype(H5FD_class_t::open) plain_open = nullptr;
  decltype(H5FD_class_t::read) plain_read = nullptr;
  decltype(H5FD_class_t::write) plain_write = nullptr;
  decltype(H5FD_class_t::lock) plain_lock = nullptr;
  StoredChunk noted;  ///< Also the buffer that stands for "only note it".
  std::string last_opened;
};

Driver& driver() {
  static Driver state;
  return state;
}

H5FD_t* noting_open(const char* name, unsigned flags, hid_t access, haddr_t most) {
  driver().last_opened = name;
  // ext4 takes a file that was truncated for a replacement, and has its close start writing it out.
  if (std::error_code absent;
      (flags & H5F_ACC_TRUNC) != 0 && std::filesystem::is_empty(name, absent))
    flags &= ~H5F_ACC_TRUNC;
  return driver().plain_open(name, flags, access, most);
}

herr_t noting_read(H5FD_t* file, H5FD_mem_t type, hid_t transfer, haddr_t address, std::size_t size,
                   void* to) {
  return only_notes(address, size, to)
             ? 0
             : driver().plain_read(file, type, transfer, address, size, to);
}

herr_t noting_write(H5FD_t* file, H5FD_mem_t type, hid_t transfer, haddr_t address,
                    std::size_t size, const void* from) {
  auto& state = driver();
  if (from != &state.noted) return state.plain_write(file, type, transfer, address, size, from);
  state.noted = {static_cast<std::int64_t>(address), static_cast<std::int64_t>(size)};
  return 0;
}

/// libhdf5 gives up where the file system has no locks. It should only where one is held.
herr_t lock_if_possible(H5FD_t* file, hbool_t for_writing) {
  void* descriptor = nullptr;
  file->cls->get_handle(file, H5P_DEFAULT, &descriptor);
  const auto outcome =
      try_lock(*static_cast<int*>(descriptor), for_writing ? Sharing::exclusive : Sharing::shared);
  return outcome == Locking::refused ? driver().plain_lock(file, for_writing) : 0;
}

hid_t register_driver() {
  auto copy = plain_driver();
  driver().plain_open = std::exchange(copy.open, noting_open);
  driver().plain_read = std::exchange(copy.read, noting_read);
  driver().plain_write = std::exchange(copy.write, noting_write);
  driver().plain_lock = std::exchange(copy.lock, lock_if_possible);
  return check<ResourceError>(H5FDregister(&copy), "libhdf5's file driver");
}

/// A damaged index fails too, and must not be taken for a chunk that was never written.
bool failed_as_unwritten() {
  const auto stack = error_stack();
  return !stack.empty() && (stack.front() == "chunk address isn't defined" ||
                            stack.front() == "storage is not initialized");
}

}  // namespace

H5FD_class_t plain_driver() {
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_sec2(access);
  H5FD_t* sample = H5FDopen("/dev/null", H5F_ACC_RDONLY, access, HADDR_UNDEF);
  if (sample == nullptr) fail<ResourceError>("libhdf5's file driver: {}", error_cause());
  H5FD_class_t copy = *sample->cls;
  H5FDclose(sample);
  copy.terminate = nullptr;
  // If libhdf5 can tell that a file is already open, it reuses what it read then, however stale.
  copy.cmp = nullptr;
  return copy;
}

bool only_notes(haddr_t address, std::size_t size, const void* to) {
  if (to != &driver().noted) return false;
  driver().noted = {static_cast<std::int64_t>(address), static_cast<std::int64_t>(size)};
  return true;
}

Handle file_access(hid_t other_driver) {
  register_filters();
  if (driver().id < 0) driver().id = register_driver();
  Handle access(check(H5Pcreate(H5P_FILE_ACCESS), "libhdf5"));
  check<ResourceError>(
      H5Pset_driver(access, other_driver >= 0 ? other_driver : driver().id, nullptr),
      "libhdf5's file driver");
  H5AC_cache_config_t cache{};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  H5Pget_mdc_config(access, &cache);
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = cache.max_size = 512 * KiB;
  check(H5Pset_mdc_config(access, &cache), "libhdf5");
  return access;
}

std::filesystem::path last_opened() { return as_local(driver().last_opened); }

void* driver_handle_of(hid_t object) {
  const Handle file(check(H5Iget_file_id(object), "libhdf5"));
  void* handle = nullptr;
  check(H5Fget_vfd_handle(file, H5P_DEFAULT, &handle), "libhdf5");
  return handle;
}

int descriptor_of(hid_t object) { return *static_cast<int*>(driver_handle_of(object)); }

std::optional<StoredChunk> locate_chunk(hid_t dataset, const Shape& origin) {
  std::array<hsize_t, max_rank> offset{};
  std::ranges::copy(origin, offset.begin());
  std::uint32_t skipped = 0;
  auto& noted = driver().noted = {};
#if H5_VERSION_GE(2, 0, 0)
  auto room = std::numeric_limits<std::size_t>::max();
  const herr_t status =
      H5Dread_chunk2(dataset, H5P_DEFAULT, offset.data(), &skipped, &noted, &room);
#else
  const herr_t status = H5Dread_chunk(dataset, H5P_DEFAULT, offset.data(), &skipped, &noted);
#endif
  if (status >= 0 && (std::min(noted.offset, noted.bytes) < 0 ||
                      std::max(noted.offset, noted.bytes) > std::int64_t{1} << 60))
    throw InputError("its address or size is impossible");
  if (status >= 0) return StoredChunk{noted.offset, noted.bytes, skipped};
  if (failed_as_unwritten()) return std::nullopt;
  throw InputError(error_cause());
}

std::int64_t place_chunk(hid_t dataset, const Shape& origin, std::int64_t bytes,
                         std::string_view label) {
  const Lock lock;
  auto& state = driver();
  const auto offset = to_sizes(origin);
  state.noted = {};
  check<ResourceError>(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, offset.data(), bytes, &state.noted),
                       label);
  if (state.noted.bytes != bytes)
    fail<ResourceError>("{}: libhdf5 did not say where a chunk goes", label);
  return state.noted.offset;
}

}  // namespace headrace::io::hdf5
