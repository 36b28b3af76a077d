#pragma once

#include <headrace/view.hpp>

#include "eval.hpp"

namespace headrace::command {

/// The arguments of `headrace view`.
struct ViewRequest {
  Job source;  ///< Its program may instead name a dataset.
  std::string file;
  Flags flags;
  std::string png;
  ViewOptions options;
};

void run_view(ViewRequest request);

}  // namespace headrace::command
