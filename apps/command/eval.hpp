#pragma once

#include <headrace/program.hpp>
#include <set>

namespace headrace::command {

/// The arguments of `headrace eval`.
struct EvalRequest {
  std::string text;
  std::string file;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> parameters;
  std::vector<std::string> stacked;
  std::vector<std::string> dims;
  std::vector<std::string> attributes;
  std::string chunks;
  OpenOptions open;
  EngineOptions engine;
  SaveOptions save;
  std::string trace;
  bool explain = false;
  bool json = false;
  bool resume = false;
  bool mpi = false;
  bool dry_run = false;               ///< Of a job.
  std::set<std::string> replaceable;  ///< Outputs that may be replaced without --overwrite.
  bool is_stored = false;   ///< An earlier start of this resumed run has left all its outputs.
  std::string spent_input;  ///< One that an earlier start has replaced by its result.

  /// Whether this process prints what all ranks find.
  bool speaks() const;
  /// Whether this process is the one to change files.
  bool may_write() const { return speaks() && !explain && !dry_run; }
};

/// Of at most a few MiB. Throws InputError.
std::string read_text(const std::string& file);

/// Opens the inputs, but for those that are in `opened`.
Bindings bindings_of(const EvalRequest& request, const std::map<std::string, Array>& opened = {});

/// Throws Interrupted if a signal stopped the run.
void run_eval(EvalRequest request);

}  // namespace headrace::command
