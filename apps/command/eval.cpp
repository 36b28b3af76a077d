#include "eval.hpp"

#include <fmt/format.h>

#include "console.hpp"
#include "interrupt.hpp"

namespace headrace::command {

void apply(const Flags& flags, Job& job) {
  for (const auto& [name, values] : flags) job.options.set(name, values);
}

void join_ranks(Job& job, std::optional<Ranks>& ranks) {
  if (!job.options.mpi) return;
  const Interrupt interrupt;  // MPI's threads then leave the signals alone.
  job.options.engine.ranks = &ranks.emplace();
  if (interrupt.signal() != 0) throw Interrupted(interrupt.signal());
}

void run_eval(EvalRequest request, std::optional<Ranks>& ranks) {
  auto& job = request.job;
  command::apply(request.flags, job);
  join_ranks(job, ranks);
  if (!request.file.empty()) job.read_program(request.file);
  auto bindings = bindings_of(job);
  JobItem outcome;
  {
    const Interrupt interrupt;  // Before and after, a signal ends the process at once.
    Console console(!job.speaks());
    outcome = interrupt.during(
        [&] { return evaluate(job, std::move(bindings), console.watching(interrupt.token())); });
    if (outcome.status == JobItem::Status::skipped && job.speaks())
      console.say("the same run has finished before; to do it again, leave out --resume");
  }
  if (job.speaks()) fmt::print("{}", job.options.json ? outcome.json : outcome.text);
}

}  // namespace headrace::command
