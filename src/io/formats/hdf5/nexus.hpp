// NeXus's default signal, and its `axes`, which name a dataset beside the signal for each axis.
#pragma once

#include "core/types/stored.hpp"
#include "io/formats/hdf5/library.hpp"

namespace headrace::io::hdf5 {

/// The path of the dataset that a group stands for, or nothing. It needs the lock.
std::optional<std::string> nexus_signal(hid_t file, std::filesystem::path group);

/// As `Stored` has them, from its group or else from its own attributes. It needs the lock.
std::vector<std::string> nexus_axes(hid_t file, const std::filesystem::path& path,
                                    const Stored& stored);

/// For the group of a signal. An axis without a dataset is ".".
Attributes nexus_group(const std::string& signal, const std::vector<std::string>& axes);
/// Whether that may have an attribute of this name.
bool is_of_nexus_group(std::string_view name);

}  // namespace headrace::io::hdf5
