// What a file holds. These throw InputError.
#pragma once

#include <headrace/inspect.hpp>

#include "io/formats/format.hpp"
#include "io/formats/hdf5/library.hpp"

namespace headrace::io::hdf5 {

std::vector<DatasetInfo> list_datasets(const std::filesystem::path& file);
std::vector<GroupInfo> list_groups(const std::filesystem::path& file);
Listing list_part(const std::filesystem::path& file, const Subtree& part);
Attributes root_attributes(const std::filesystem::path& file);
std::vector<Oddity> list_oddities(const std::filesystem::path& file);

// These two need the lock.
/// Coordinates and compound datasets count only if there is nothing else.
std::string only_numeric_dataset(hid_t file);
/// Explains a path that leads to no dataset. Other failures are left to the opening of it.
void require_dataset(hid_t file, const std::string& path);

std::string library_version();

}  // namespace headrace::io::hdf5
