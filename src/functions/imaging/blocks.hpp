#pragma once

#include "functions/builders.hpp"

namespace headrace::fn {

/// A reduction of each block of this extent. Those at the ends may be smaller.
NodePtr reduce_blocks(std::string_view name, const NodePtr& x, const Shape& block);

}  // namespace headrace::fn
