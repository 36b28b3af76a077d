// The OpenCL back end, for any vendor's devices. It needs version 1.2, and loads its libraries on
// first use. In a build without its headers, absent.cpp stands in.
#pragma once

#include "exec/backend.hpp"

namespace headrace::opencl {

const exec::Backend& backend();

}  // namespace headrace::opencl
