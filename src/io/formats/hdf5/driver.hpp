// The file driver, which finds where a chunk lies, and works on file systems that have no locks.
//
// libhdf5's own queries for a chunk scan the whole index for each chunk, are missing from 1.10, or
// are wrong behind a user block. H5Dread_chunk is fast and right everywhere, so files are opened
// through a copy of the plain driver which, asked to read into one particular buffer, only notes
// the address. A page buffer would bypass the driver and write there, so none is ever enabled.
// H5Dwrite_chunk finds a new chunk its place in the same way.
#pragma once

#include <optional>

#include "io/chunked/sources.hpp"
#include "io/formats/hdf5/library.hpp"

#if __has_include(<H5FDdevelop.h>)
#include <H5FDdevelop.h>
#endif

namespace headrace::io::hdf5 {

// The lock must be held for these.

/// For that driver or another, with a metadata cache that stays small however many chunks there
/// are.
Handle file_access(hid_t other_driver = -1);

/// For other drivers to start from.
H5FD_class_t plain_driver();
/// For their reads: whether this is one that is only to be noted, as it then has been.
bool only_notes(haddr_t address, std::size_t size, const void* to);
void* driver_handle_of(hid_t object);

/// The file that libhdf5 last tried to open, which may be one that another refers to.
std::filesystem::path last_opened();

/// Of the file that holds the object, which stays its owner.
int descriptor_of(hid_t object);

/// `origin` may have more axes than the dataset. Nothing if the chunk was never written. Throws
/// InputError with the cause alone.
std::optional<StoredChunk> locate_chunk(hid_t dataset, const Shape& origin);

/// Enters a chunk in the index, and returns where in the file the caller must write it. This one
/// takes the lock itself. Throws ResourceError.
std::int64_t place_chunk(hid_t dataset, const Shape& origin, std::int64_t bytes,
                         std::string_view label);

}  // namespace headrace::io::hdf5
