#pragma once

#include "storage/file.hpp"
#include "storage/hdf5/library.hpp"
#include "storage/hdf5/output_dataset.hpp"

namespace headrace::storage::hdf5 {

/// A dataset that was just created in `file`, to hold this box of an output.
struct Target {
  const File* file;
  hid_t id;
  Box box;
};

/// The targets are the whole output, or its shards. The lock must be held. Throws ResourceError.
std::unique_ptr<Sink> make_sink(const std::vector<Target>& targets, const OutputDataset& dataset,
                                const std::string& label);

}  // namespace headrace::storage::hdf5
