#pragma once

#include <headrace/jobs.hpp>
#include <set>

namespace headrace::jobs {

/// One run of a program: an item of a job, or all of an `eval`.
struct Request : JobOptions {
  Request() = default;
  explicit Request(const Job& job);

  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<std::string> parameters;
  std::filesystem::path folder;

  std::set<std::string> replaceable;  ///< Outputs that may be replaced without --overwrite.
  bool is_stored = false;    ///< An earlier start of this resumed run has left all its outputs.
  std::string spent_input;   ///< One that an earlier start has replaced by its result.
  bool only_prints = false;  ///< Its outputs are left as they are.
  bool speaks = true;        ///< As `Job::speaks`.

  /// Whether this process is the one to change files.
  bool may_write() const { return speaks && !explain && !dry_run; }
};

/// The job's, relative to the current one, and empty if it is that. Stamps and checkpoints leave it
/// out of the paths that start with it, which an absolute path in the job then never does.
std::filesystem::path relative_folder(const Job& job);

/// Opens the inputs, but for those that are in `opened`.
Bindings open_inputs(const Request& request, const std::map<std::string, Array>& opened = {});

}  // namespace headrace::jobs
