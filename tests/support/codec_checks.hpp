// What must hold of any device's decoder and encoder.
#pragma once

#include "exec/device.hpp"

namespace headrace::test {

/// Decodes zlib streams of many kinds, and then so many that are damaged.
void check_inflating(exec::Device& device, int trials);

/// Encodes so many blocks of many kinds with the GPU's LZ4, as one thread.
void check_lz4_encoder(int trials);

/// Writes so many arrays of seeded shapes, chunks, dtypes and codecs.
void check_encoding(exec::Device& device, int trials, bool has_zstd = true);

}  // namespace headrace::test
