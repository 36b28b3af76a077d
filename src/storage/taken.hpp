#pragma once

#include <memory>

#include "storage/base.hpp"

namespace headrace::storage {

/// The rows of an array along `axis` that `indices` names. Only those are read.
std::shared_ptr<const Source> taken(Layout layout, std::size_t axis, Base rows, Base indices);

}  // namespace headrace::storage
