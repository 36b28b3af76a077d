#pragma once

#include "eval.hpp"
#include "scale.hpp"

namespace headrace::command {

/// The arguments of `headrace view`.
struct ViewRequest {
  EvalRequest source;  ///< Its text is a program, or names a dataset.
  std::string png;
  std::pair<int, int> size;  ///< Or zeros.
  ScaleOptions scale;
};

void run_view(const ViewRequest& request);

}  // namespace headrace::command
