#pragma once

#include <headrace/batch.hpp>
#include <headrace/jobs.hpp>

namespace headrace::command {

/// The flags of `JobOptions` that the command line has, with what it gives each.
using Flags = std::map<std::string, std::vector<std::string>>;

/// Gives them to the job, in the place of its own.
void apply(const Flags& flags, Job& job);

/// Starts MPI if the job asks for it.
void join_ranks(Job& job, std::optional<Ranks>& ranks);

/// The arguments of `headrace eval`.
struct EvalRequest {
  Job job;
  std::string file;  ///< Of the program.
  Flags flags;
};

/// Throws Interrupted if a signal stopped the run.
void run_eval(EvalRequest request, std::optional<Ranks>& ranks);

}  // namespace headrace::command
