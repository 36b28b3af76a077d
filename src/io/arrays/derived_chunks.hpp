#pragma once

#include "graph/derivation.hpp"
#include "io/arrays/base.hpp"

namespace headrace::io {

/// The array that a derivation makes from these arguments.
std::shared_ptr<const Source> derived_chunks(Layout layout,
                                             std::shared_ptr<const graph::Derivation> how,
                                             std::vector<Base> arguments);

}  // namespace headrace::io
