#pragma once

#include "codegen/source.hpp"
#include "core/types/coding.hpp"

namespace headrace::cuda {

// Sizes are arguments, so one compiled source serves every chunking.
codegen::Source decoder_source(const Coding& coding);
codegen::Source encoder_source(const Coding& coding);

}  // namespace headrace::cuda
