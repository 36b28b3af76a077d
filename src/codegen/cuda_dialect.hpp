// The text for NVRTC, which takes the C++ of a source as it is.
#pragma once

#include "codegen/source.hpp"

namespace headrace::codegen {

std::string cuda_text(const Source& source);

}  // namespace headrace::codegen
