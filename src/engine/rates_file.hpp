// The rates that `bench` measured, as a JSON object. The file is named for the host,
// since the nodes of a cluster share a home folder.
#pragma once

#include <filesystem>
#include <optional>

#include "plan/cost/estimate.hpp"

namespace headrace {

std::filesystem::path rates_path(const std::filesystem::path& cache);

/// Nothing if there is no such file, or it is damaged or of another version.
std::optional<plan::Rates> load_rates(const std::filesystem::path& cache);

/// Throws ResourceError.
void save_rates(const std::filesystem::path& cache, const plan::Rates& rates);

}  // namespace headrace
