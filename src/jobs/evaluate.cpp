#include <headrace/batch.hpp>

#include "jobs/evaluation.hpp"
#include "jobs/proof.hpp"

namespace headrace {

namespace {

template <class... Kinds>
bool is_one_of(const std::exception& error) {
  return ((dynamic_cast<const Kinds*>(&error) != nullptr) || ...);
}

}  // namespace

bool Job::speaks() const {
  const auto* ranks = options.engine.ranks;
  return ranks == nullptr || !foreach.empty() || ranks->rank() == 0;
}

Bindings bindings_of(const Job& job) { return open_inputs(jobs::Request(job)); }

JobItem evaluate(const Job& job, Bindings bindings, const RunOptions& options) {
  jobs::Request request(job);
  // A kill may have come after the outputs appeared, as a GPU takes a while to stop.
  const auto stamped =
      request.resume ? stamp_outputs(request, job.program, bindings, jobs::Stamper::resumed_eval)
                     : std::vector<jobs::Stamped>();
  request.engine.runs_once = true;
  Engine engine(request.engine);
  request.is_stored =
      are_current(stamped) && !request.explain &&
      (are_proven(stamped) || prove(stamped, job.program, bindings, engine, options));
  const jobs::Evaluation evaluation(request, job.program, std::move(bindings), engine, options);
  return {.outputs = job.outputs,
          .status = evaluation.was_done() ? JobItem::Status::skipped : JobItem::Status::done,
          .report = evaluation.report(),
          .text = evaluation.text(),
          .json = jobs::json_line(evaluation.json())};
}

int exit_status(const std::exception& error) {
  if (is_one_of<ProgramError>(error)) return 2;
  if (is_one_of<InputError>(error)) return 3;
  return is_one_of<ResourceError, std::bad_alloc, std::system_error>(error) ? 4 : 1;
}

}  // namespace headrace
