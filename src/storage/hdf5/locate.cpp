#include "storage/hdf5/locate.hpp"

#if __has_include(<H5FDdevelop.h>)
#include <H5FDdevelop.h>
#endif

#include <limits>

namespace headrace::storage::hdf5 {
namespace {

/// Guarded by the library's lock. A driver's callbacks carry no data of ours.
struct Driver {
  hid_t id = -1;
  decltype(H5FD_class_t::read) plain_read = nullptr;
  StoredChunk noted;  ///< Also the buffer that stands for "only note it".
};

Driver& driver() {
  static Driver state;
  return state;
}

herr_t noting_read(H5FD_t* file, H5FD_mem_t type, hid_t transfer, haddr_t address, std::size_t size,
                   void* to) {
  auto& state = driver();
  if (to != &state.noted) return state.plain_read(file, type, transfer, address, size, to);
  state.noted = {static_cast<std::int64_t>(address), static_cast<std::int64_t>(size)};
  return 0;
}

hid_t register_driver() {
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_fapl_sec2(access);
  H5FD_t* sample = H5FDopen("/dev/null", H5F_ACC_RDONLY, access, HADDR_UNDEF);
  if (sample == nullptr) fail<ResourceError>("libhdf5's file driver: {}", error_cause());
  H5FD_class_t copy = *sample->cls;
  H5FDclose(sample);
  driver().plain_read = std::exchange(copy.read, noting_read);
  copy.terminate = nullptr;
  // If libhdf5 can tell that a file is already open, it reuses what it read then, however stale.
  copy.cmp = nullptr;
  return check<ResourceError>(H5FDregister(&copy), "libhdf5's file driver");
}

/// A damaged index fails too, and must not be taken for a chunk that was never written.
bool failed_as_unwritten() {
  const auto stack = error_stack();
  return !stack.empty() && (stack.front() == "chunk address isn't defined" ||
                            stack.front() == "storage is not initialized");
}

}  // namespace

void use_noting_driver(hid_t access) {
  if (driver().id < 0) driver().id = register_driver();
  check<ResourceError>(H5Pset_driver(access, driver().id, nullptr), "libhdf5's file driver");
}

std::optional<StoredChunk> locate_chunk(hid_t dataset, const Shape& origin) {
  const auto offset = to_sizes(origin);
  std::uint32_t skipped = 0;
  const Lock lock;
  auto& noted = driver().noted = {};
#if H5_VERSION_GE(2, 0, 0)
  auto room = std::numeric_limits<std::size_t>::max();
  const herr_t status =
      H5Dread_chunk2(dataset, H5P_DEFAULT, offset.data(), &skipped, &noted, &room);
#else
  const herr_t status = H5Dread_chunk(dataset, H5P_DEFAULT, offset.data(), &skipped, &noted);
#endif
  if (status >= 0) return StoredChunk{noted.offset, noted.bytes, skipped};
  if (failed_as_unwritten()) return std::nullopt;
  throw InputError(error_cause());
}

}  // namespace headrace::storage::hdf5
