// A file that outlasts a kill, for a later run to go on with.
//
// A killed libhdf5 leaves a file that may lose chunks, so it never sees this one. For an output it
// builds a skeleton instead, in every run anew, and the values go to the same offsets here. A later
// run asks for the same places in the same order, and checks that it gets them. In the end the
// skeleton fills the gaps between the values, so these are never copied.
#pragma once

#include <headrace/error.hpp>
#include <memory>
#include <vector>

#include "storage/file.hpp"

namespace headrace::storage {

/// A checkpoint does not suit this run. The message says why.
class Unsuitable : public Error {
 public:
  using Error::Error;
};

struct KeptFile {
  /// Where a chunk, or all of a contiguous dataset, lies.
  struct Place {
    std::int64_t dataset = 0;
    std::int64_t first = 0;  ///< The number of its first element, in C order.
    std::int64_t offset = 0;
    std::int64_t bytes = 0;

    bool operator==(const Place&) const = default;
  };

  /// The next place that an earlier run was given, and this one not yet. Or null.
  const Place* awaited() const { return noted < places.size() ? &places[noted] : nullptr; }
  /// One thread at a time. Throws Unsuitable if another place is awaited.
  void note(const Place& place);
  /// Fills its gaps from the skeleton, and takes that one's name. Throws ResourceError.
  void replace(const File& skeleton, const std::filesystem::path& name);

  std::filesystem::path path;
  std::shared_ptr<File> file;
  std::vector<Place> places{};
  std::size_t noted = 0;
};

}  // namespace headrace::storage
