// In xarray's stores, a group's arrays share a dimension by its name, and the array of that name is
// its coordinate.
#pragma once

#include <deque>

#include "io/formats/zarr/write/new_array.hpp"
#include "io/formats/zarr/write/survey.hpp"

namespace headrace::io::zarr {

/// Names the results' dimensions, and adds the coordinates that the store does not have yet.
/// Returns warnings.
std::vector<std::string> add_labels(std::deque<NewArray>& arrays, const ExistingStore& old,
                                    graph::Compute compute);

}  // namespace headrace::io::zarr
