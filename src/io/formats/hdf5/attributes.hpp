// Attributes, and datasets of strings, which are read and written whole. The lock must be held.
#pragma once

#include <headrace/attribute.hpp>

#include "io/formats/hdf5/dataset.hpp"

namespace headrace::io::hdf5 {

std::vector<std::string> attribute_names(hid_t object, std::string_view label);
/// Those that hold real numbers or strings. Throws InputError if one of those cannot be read.
Attributes read_attributes(hid_t object, std::string_view label);
/// Only those of these names.
Attributes read_attributes(hid_t object, std::string_view label,
                           const std::vector<std::string>& names);

/// Its strings, or if it has two axes, its rows of characters. Nothing if it holds something else,
/// or is too large to keep in memory.
std::optional<std::vector<std::string>> read_texts(const Dataset& dataset);

/// These throw ResourceError.
enum class TextForm : std::uint8_t { strings, characters };
void write_attributes(hid_t object, const Attributes& attributes, std::string_view label,
                      TextForm form = TextForm::strings);
void write_texts(hid_t dataset, const std::vector<std::string>& texts, std::string_view label);

}  // namespace headrace::io::hdf5
