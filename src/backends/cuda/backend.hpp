// The CUDA back end. Its libraries are loaded on first use, and no other header of it is for use
// outside. In a build without the toolkit, absent.cpp stands in.
#pragma once

#include "exec/backend.hpp"

namespace headrace::cuda {

const exec::Backend& backend();

}  // namespace headrace::cuda
