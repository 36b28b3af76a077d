// HDF5 knows a codec as a filter with a number.
#pragma once

#include "io/codecs/codec.hpp"

namespace headrace::io::hdf5 {

/// Null for a filter that is left to libhdf5.
const Codec* codec_of_filter(int number);
int filter_number(const Codec& codec);

/// Gives libhdf5 our codecs for the filters that it lacks, once. The lock must be held.
///
/// H5Dread then needs no plugin for them. And no plugin is loaded when a dataset is created, which
/// matters because bitshuffle's rewrites the parameters that we record.
void register_filters();

}  // namespace headrace::io::hdf5
