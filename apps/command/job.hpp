// A job file. See docs/batch.md.
#pragma once

#include "eval.hpp"

namespace headrace::command {

/// The arguments of `headrace run`.
struct RunRequest {
  std::string file;
  std::vector<std::string> parameters;
  std::string part;
  std::string log;
  EvalRequest each;  ///< The options of every item.
};

/// As the command line would have it.
struct JobOption {
  std::string key;
  std::vector<std::string> values;
  std::string place;  ///< For messages.
};
using JobOptions = std::vector<JobOption>;

struct Job {
  std::string program;
  std::string foreach;  ///< Empty for a job of one item.
  // NAME=VALUE, in the file's order.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> parameters;
  JobOptions options;
};

/// Reads the job, with what --set changes, and makes its folder the current one. The paths of the
/// command line are first made absolute. Throws ProgramError or InputError.
Job enter_job(RunRequest& request);

/// "; did you mean ...?", or else a list of all that there are.
std::string nearest_or_all(std::string_view name, const std::vector<std::string>& names);

}  // namespace headrace::command
