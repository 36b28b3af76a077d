#pragma once

#include "eval.hpp"

namespace headrace::command {

/// The arguments of `headrace copy`.
struct CopyRequest {
  std::string source;
  std::string target;
  std::vector<std::string> except;
  Flags flags;
};

/// Throws Interrupted if a signal stopped the run.
void run_copy(const CopyRequest& request, std::optional<Ranks>& ranks);

}  // namespace headrace::command
