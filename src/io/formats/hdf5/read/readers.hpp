// The ways to read a dataset. The lock must be held while one is made.
#pragma once

#include "core/types/stored.hpp"
#include "io/chunked/flat.hpp"
#include "io/chunked/sources.hpp"
#include "io/formats/hdf5/dataset.hpp"
#include "io/store/local.hpp"
#include "io/store/reopenable.hpp"

namespace headrace::io::hdf5 {

/// What to read, and how.
struct Request {
  DatasetPtr dataset;
  std::vector<std::string> members{};  ///< A path through its compound type.
  Retention retention = Retention::pinned;
  bool allow_missing_sources = false;
  int depth = 0;            ///< How many virtual datasets led here.
  Stored* whole = nullptr;  ///< Gets to know of each dataset that is opened for it.

  /// These throw InputError.
  Field field() const;
  /// That of the dataset, and then that of the field.
  Shape shape(const Field& field) const;
  std::string label() const;
};

/// Picks the fastest of the ways below. Throws InputError, also if the values are no numbers.
std::shared_ptr<const Source> open_source(const Request& request);

/// By parallel pread, from the dataset's own file or its external ones.
std::shared_ptr<const Source> contiguous_reader(const Request& request, const Field& field);
/// By parallel pread and our own codecs.
std::shared_ptr<const Source> chunk_reader(const Request& request, const Field& field);
/// From its sources. Null if they are all there, but only libhdf5 can put them together, and
/// `sources` then identifies them.
std::shared_ptr<const Source> virtual_reader(const Request& request, const Field& field,
                                             std::string& sources);
/// By H5Dread, one thread at a time, which `reason` makes necessary.
std::shared_ptr<const Source> library_reader(const Request& request, Field field,
                                             std::string_view reason, std::string sources = {});

/// The value of elements that were never written, as this type. Empty for zeros.
std::vector<std::byte> fill_value(const Dataset& dataset, hid_t type);

/// As `Stored::finished_frames`, for a chunked dataset with an axis. It takes the lock itself.
std::int64_t finished_frames(const Dataset& dataset, std::int64_t known);

/// How the field lies in the dataset's own file.
ArrayFormat array_format(const Request& request, const Field& field);
/// For a reader of that array that goes on needing libhdf5.
Reopenable<Dataset> reopenable(const Request& request, const ArrayFormat& array);

}  // namespace headrace::io::hdf5
