#include "copy.hpp"

#include <fmt/format.h>

#include "console.hpp"
#include "interrupt.hpp"

namespace headrace::command {

void run_copy(const CopyRequest& request, std::optional<Ranks>& ranks) {
  Job job;
  command::apply(request.flags, job);
  join_ranks(job, ranks);
  const auto [source, target] = std::pair(locate(request.source), locate(request.target));
  const auto outputs = copies(source.file, target.file,
                              {source.dataset, target.dataset, request.except,
                               job.options.with_shapes(), job.options.open});
  const Interrupt interrupt;
  Console console(!job.speaks());
  auto engine_options = job.options.engine;
  engine_options.runs_once = true;
  Engine engine(engine_options);
  auto options = console.watching(interrupt.token());
  options.trace = job.options.trace;
  options.resume = job.options.resume;
  const auto plan = interrupt.during([&] {
    if (job.options.explain) return engine.explain(outputs, options.stop, job.options.resume);
    engine.run(outputs, options);
    return std::string();
  });
  if (job.speaks()) fmt::print("{}", plan);
}

}  // namespace headrace::command
