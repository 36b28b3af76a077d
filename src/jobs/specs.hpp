// The NAME=FILE:/DATASET of -i and -o. A colon may also be part of a path. These throw
// ProgramError.
#pragma once

#include <filesystem>
#include <headrace/types.hpp>
#include <string>
#include <vector>

namespace headrace::jobs {

constexpr std::string_view dataset_form = "NAME=FILE:/DATASET";

/// The items between commas, without spaces around them, or brackets around them all.
std::vector<std::string> split_list(std::string_view text);

/// Splits NAME=REST. `flag` and `form` are for the message.
std::pair<std::string, std::string> split_binding(const std::string& text, std::string_view flag,
                                                  std::string_view form);

Shape parse_chunks(const std::string& text);

/// With the home folder in the place of a leading tilde.
std::string with_home(std::string path);

/// The same for every spelling of a path within a file.
std::filesystem::path plain_dataset(const std::string& dataset);

/// "; did you mean ...?", or else a list of all that there are.
std::string nearest_or_all(std::string_view name, const std::vector<std::string>& names);

}  // namespace headrace::jobs
