// Zarr's names of codecs. What cannot be read is noted as the array's obstacle, and damage throws
// InputError.
#pragma once

#include "io/formats/zarr/metadata.hpp"

namespace headrace::io::zarr {

/// These need the array's type, shape and chunks.
void read_codecs_2(ArrayMetadata& array, const Json& filters, const Json& compressor);
void read_codecs_3(ArrayMetadata& array, const Json& codecs);

/// A list of whole numbers, none of them below `least`.
Shape lengths_in(const Json& list, std::string_view what, std::int64_t least);
/// Of an extension, which is a name or an object with one.
std::string name_in(const Json& extension);

/// From what `--compress` takes. Throws ProgramError.
FilterChain output_filters(std::string_view compress, DType dtype, int version);
/// One of those, as a store describes it.
Json codec_json(const Filter& filter, int version);

}  // namespace headrace::io::zarr
