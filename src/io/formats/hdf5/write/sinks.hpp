#pragma once

#include "io/chunked/sinks.hpp"
#include "io/commit/resumable_file.hpp"
#include "io/formats/hdf5/write/output_dataset.hpp"
#include "io/formats/hdf5/write/writable_file.hpp"
#include "io/store/file.hpp"

namespace headrace::io::hdf5 {

/// A dataset that was just created, to hold this box of an output.
struct Target : OutputBytes {
  WritableFile* holder;
  std::string path;
  Box box;

  hid_t id() const { return holder->dataset(path); }
  /// Of a contiguous dataset.
  std::int64_t offset(std::string_view label) const;
  /// Where a chunk is to be written.
  std::int64_t place(const Shape& origin, std::int64_t bytes, std::string_view label) const;
};

/// Gives the chunks that an earlier run wrote their places again, once the sinks are made. The
/// targets are those of one file, by their numbers.
void place_again(const std::vector<Target>& targets, std::string_view label);

/// The targets are the whole output, or its shards. The lock must be held. Throws ResourceError.
std::unique_ptr<Sink> make_sink(const std::vector<Target>& targets, const OutputArray& dataset,
                                const std::string& label);

}  // namespace headrace::io::hdf5
