// The NAME=FILE:/DATASET of -i and -o. A colon may also be part of a path. These throw
// ProgramError.
#pragma once

#include <filesystem>
#include <headrace/jobs.hpp>
#include <string>
#include <vector>

namespace headrace::jobs {

constexpr std::string_view dataset_form = "NAME=FILE:/DATASET";

/// The items between commas, without spaces around them, or brackets around them all.
std::vector<std::string> split_list(std::string_view text);

/// Splits NAME=REST. `flag` and `form` are for the message.
std::pair<std::string, std::string> split_binding(const std::string& text, std::string_view flag,
                                                  std::string_view form);

// An input may list several places, with commas between them, or as JSON.

std::string list_of_places(const std::vector<std::string>& places);
/// For NAME=PLACES. They all have the dataset that any of them names.
std::vector<Location> locations_of(const std::string& input, const std::filesystem::path& folder);
/// The same input, with what `change` makes of each place.
std::string with_places(const std::string& input, const std::filesystem::path& folder,
                        const std::function<std::string(const std::string&)>& change);

Shape parse_chunks(const std::string& text);

/// With the home folder in the place of a leading tilde.
std::string with_home(std::string path);

/// The same for every spelling of a path within a file.
std::filesystem::path plain_dataset(const std::string& dataset);

/// "; did you mean ...?", or else a list of all that there are.
std::string nearest_or_all(std::string_view name, const std::vector<std::string>& names);

}  // namespace headrace::jobs
