// A file that outlasts a kill, for a later run to go on with.
//
// A killed libhdf5 leaves a file that may lose chunks, so it never sees this one. For an output it
// builds a skeleton instead, in every run anew, and the values go to the same offsets here. A later
// run asks for the same places in the same order. In the end the skeleton fills the gaps between
// the values, so these are never copied, unless the places have changed, as they may with another
// release or another libhdf5.
#pragma once

#include <headrace/error.hpp>
#include <memory>
#include <vector>

#include "io/commit/checksums.hpp"
#include "io/store/file.hpp"

namespace headrace::io {

/// A checkpoint does not suit this run. The message says why.
class Unsuitable : public Error {
 public:
  using Error::Error;
};

struct ResumableFile {
  /// Where a chunk, or all of a contiguous dataset, lies.
  struct Place {
    std::int64_t dataset = 0;
    std::int64_t first = 0;  ///< The number of its first element, in C order.
    std::int64_t offset = 0;
    std::int64_t bytes = 0;

    bool operator==(const Place&) const = default;
  };

  /// The next place that an earlier run was given, and this one not yet. Or null.
  const Place* awaited() const {
    return in_skeleton.size() < places.size() ? &places[in_skeleton.size()] : nullptr;
  }
  /// Takes a place in the skeleton, and gives its offset here. One thread at a time. Throws
  /// Unsuitable if other values are awaited.
  std::int64_t note(Place place);

  /// Makes one file of itself and the skeleton, under that one's name, and returns which of them it
  /// is. Throws ResourceError.
  File& unite(File& skeleton, const std::filesystem::path& name);

  std::filesystem::path path;
  std::shared_ptr<File> file;
  std::vector<Place> places{};
  std::vector<std::int64_t> in_skeleton{};  ///< The offsets there of the first places.
  bool has_moved = false;                   ///< Whether any of those differs.
  std::int64_t end = 0;                     ///< Of those places, here.
  std::shared_ptr<Checksums> checksums = std::make_shared<Checksums>();  ///< Of its values.
  bool keeps_its_name = false;  ///< Whether `unite` only gives it a second one.
};

}  // namespace headrace::io
