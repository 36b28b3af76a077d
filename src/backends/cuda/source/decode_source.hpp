#pragma once

#include <string>

#include "core/types/coding.hpp"

namespace headrace::cuda {

/// Sizes are arguments, so one compiled decoder serves every chunking.
std::string decoder_source(const Coding& coding);

}  // namespace headrace::cuda
