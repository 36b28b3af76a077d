#pragma once

#include "storage/file.hpp"
#include "storage/hdf5/library.hpp"
#include "storage/hdf5/output_dataset.hpp"

namespace headrace::storage::hdf5 {

/// For a dataset that was just created in `file`. The lock must be held. Throws ResourceError.
std::unique_ptr<Sink> make_sink(const File& file, hid_t id, const OutputDataset& dataset,
                                const std::string& label);

}  // namespace headrace::storage::hdf5
