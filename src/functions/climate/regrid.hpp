// Builders that move maps to another grid.
#pragma once

#include "functions/builders.hpp"
#include "functions/evaluator.hpp"

namespace headrace::fn {

struct RegridOptions {
  NodePtr lat{};
  NodePtr lon{};
  bool conserves = false;  ///< Rather than interpolate.
  /// An input from a file of ESMF's or CDO's weights. `lat` and `lon` may then be null.
  NodePtr weights{};
  bool skips_nan = false;
};

NodePtr regrid(const NodePtr& x, const RegridOptions& options, Evaluator& evaluator);

}  // namespace headrace::fn
