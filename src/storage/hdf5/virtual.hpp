#pragma once

#include "storage/hdf5/dataset.hpp"

namespace headrace::storage::hdf5 {

/// Throws InputError unless every source of a virtual dataset can be opened and holds what is
/// mapped from it. libhdf5 would give the fill value instead, and no error. The lock must be held.
void require_sources(const Dataset& dataset);

}  // namespace headrace::storage::hdf5
