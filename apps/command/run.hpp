#pragma once

#include "eval.hpp"

namespace headrace::command {

/// The arguments of `headrace run`.
struct RunRequest {
  std::string file;
  std::vector<std::string> items;
  std::vector<std::string> inputs;
  std::vector<std::string> parameters;
  std::string part;
  std::string log;
  bool dry_run = false;
  Flags flags;
};

/// Returns the highest status of an item that failed, or 0. Throws what concerns them all.
int run_job_file(const RunRequest& request, std::optional<Ranks>& ranks);

}  // namespace headrace::command
