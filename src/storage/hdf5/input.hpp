// Opening and listing datasets. Both throw InputError.
#pragma once

#include <filesystem>
#include <headrace/inspect.hpp>
#include <memory>

#include "core/source.hpp"

namespace headrace::storage::hdf5 {

/// With no name, the file's only numeric dataset.
std::shared_ptr<const Source> open_dataset(const std::filesystem::path& file, std::string_view name,
                                           const OpenOptions& options);

std::vector<DatasetInfo> list_datasets(const std::filesystem::path& file);

std::string library_version();

}  // namespace headrace::storage::hdf5
