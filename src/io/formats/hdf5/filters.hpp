#pragma once

namespace headrace::io::hdf5 {

/// Gives libhdf5 our codecs for the filters that it lacks, once. The lock must be held.
///
/// H5Dread then needs no plugin for them. And no plugin is loaded when a dataset is created, which
/// matters because bitshuffle's rewrites the parameters that we record.
void register_filters();

}  // namespace headrace::io::hdf5
