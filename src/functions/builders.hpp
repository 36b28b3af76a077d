// What the functions are built from.
#pragma once

#include "graph/build/creation.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/build/join.hpp"
#include "graph/build/operators.hpp"
#include "graph/build/reduce.hpp"
#include "graph/build/term.hpp"
#include "graph/build/views.hpp"
#include "graph/kernel.hpp"
#include "graph/labels.hpp"

namespace headrace::fn {

using namespace graph;

/// For `Kernel::reached`, where each element depends on all those along these axes.
inline NodePtr any_along(const NodePtr& flags, const Axes& axes, const Shape& shape) {
  return broadcast(reduce("any", flags, {axes, true}), shape);
}

}  // namespace headrace::fn
