#pragma once

#include <memory>

#include "io/arrays/base.hpp"

namespace headrace::io {

/// The rows of an array along `axis` that `indices` names. Only those are read.
std::shared_ptr<const Source> indexed_rows(Layout layout, std::size_t axis, Base rows,
                                           Base indices);

}  // namespace headrace::io
