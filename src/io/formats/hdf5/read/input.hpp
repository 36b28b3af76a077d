// Opening datasets. These throw InputError.
#pragma once

#include "core/types/stored.hpp"
#include "io/formats/format.hpp"

namespace headrace::io::hdf5 {

/// As `Format::open`.
Stored open_variable(const std::filesystem::path& file, OpenRequest& wanted);

/// Null unless it holds strings.
Texts open_texts(const std::filesystem::path& file, const std::string& path);

/// The coordinate that a scale with one axis holds, if it can be read.
Dimension open_scale(const std::filesystem::path& file, const std::string& path);

}  // namespace headrace::io::hdf5
