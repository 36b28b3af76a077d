// The file driver for URLs.
//
// libhdf5 opens the files that one refers to through the same driver, under names that it makes of
// that one's. So a file is named /WORD/path here, with a random word for each host or bucket, and
// the driver opens nothing else. No link can then lead to a local file, or to another host.
#pragma once

#include <optional>

#include "io/formats/hdf5/library.hpp"
#include "io/store/store.hpp"

namespace headrace::io::hdf5 {

// The lock must be held for these.

hid_t remote_driver();
std::string name_for_driver(const std::filesystem::path& url);
/// Nothing unless it is such a name, or is made of one and stays on its host.
std::optional<std::filesystem::path> url_named(const std::string& name);

/// Of the remote file that holds the object.
BlobPtr blob_of(hid_t object);

/// What has kept the driver from reading, on this thread. Until it is taken, all reads fail.
std::exception_ptr take_remote_failure();

/// libhdf5 goes on without much that it cannot read, such as a virtual dataset's source, and so do
/// its callers here. This throws a failure of the network all the same.
template <class Action>
auto with_remote_failures(Action action) {
  const auto check = [] {
    if (const auto failure = take_remote_failure()) std::rethrow_exception(failure);
  };
  try {
    auto result = action();
    check();
    return result;
  } catch (...) {
    check();
    throw;
  }
}

}  // namespace headrace::io::hdf5
