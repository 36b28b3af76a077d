// When an item fails, the outputs of its earlier runs get hidden names, so that no glob takes them
// for new ones: FILE becomes .FILE.outdated-XXXXXXXX, after the end of its stamp.
#pragma once

#include "jobs/stamp.hpp"

namespace headrace::jobs {

/// `stamped` is empty if the inputs could not even be opened. A file stays if it is up to date, is
/// an input, or holds anything else. Returns a sentence for each that does not.
std::vector<std::string> set_aside(const Request& request, const std::vector<Stamped>& stamped);

/// Where a file lies that was set aside with this stamp, unless its name has been taken since.
std::optional<std::filesystem::path> set_aside_as(const std::filesystem::path& file,
                                                  std::string_view stamp);
/// Gives it its name again.
void take_back(const std::filesystem::path& hidden, const std::filesystem::path& file);

}  // namespace headrace::jobs
