#pragma once

#include "eval.hpp"
#include "scale.hpp"

namespace headrace::command {

/// The arguments of `headrace view`.
struct ViewRequest {
  Job source;  ///< Its program may instead name a dataset.
  Flags flags;
  std::string png;
  std::pair<int, int> size;  ///< Or zeros.
  ScaleOptions scale;
};

void run_view(ViewRequest request);

}  // namespace headrace::command
