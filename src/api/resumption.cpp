#include "api/resumption.hpp"

#include "core/errors.hpp"
#include "expr/identity.hpp"
#include "plan/division.hpp"

namespace headrace {

Resumption::Resumption(const Destinations& destinations, const std::vector<plan::Output>& outputs,
                       const std::filesystem::path& scratch, const RunOptions& options) {
  if (!destinations.is_on_host())
    throw ProgramError("a run that writes to a GPU's memory cannot be resumed");
  const auto roots = roots_of(outputs);
  auto files = destinations.files();
  if (files.empty()) {
    files.push_back(scratch / expr::fingerprint(roots, expr::Inputs::by_label).substr(0, 16));
    claim_ = claim_file(files[0], options);
  } else if (!scratch.empty()) {
    files.push_back(scratch /
                    digest_of(weakly_canonical(absolute(files[0])).native()).substr(0, 16));
  }
  for (auto& file : files) file = storage::resume_folder_of(file);
  folder_ = files.front();
  scratch_ = scratch.empty() ? folder_ : files.back();
  checkpoints_.emplace(files,
                       expr::fingerprint(roots, expr::Inputs::by_state) + destinations.identity());
}

void Resumption::transfer_preface(storage::Record& record) {
  record.list(machine_);
  record.list(seeds_);
  record.list(outline_);
}

Placement Resumption::place(Backends& backends, Destinations& destinations,
                            Backends::Request request) {
  request.counts_steps = true;
  latest_ = checkpoints_->load(request.stop);
  if (latest_ == nullptr) {
    auto placement = backends.place(request);
    machine_ = numbers_of(placement.machine);
    seeds_ = expr::fresh_seeds(roots_of(request.outputs));
    outline_ = plan::outline(placement.plan);
    return placement;
  }
  transfer_preface(*latest_);
  plan::Machine machine;
  adopt_numbers(machine, machine_);
  request.outputs = with_seeds(destinations.planned_for(machine), seeds_);
  try {
    auto placement = backends.place_as(request, machine_);
    if (plan::outline(placement.plan) != outline_)
      throw storage::Unsuitable("it was planned otherwise, by another release or for another GPU");
    return placement;
  } catch (const ResourceError& error) {
    fail<ResourceError>("the run cannot go on from its checkpoint: {}; to start anew, remove {}",
                        error.what(), printable(folder_.string()));
  }
}

void Resumption::run(exec::Execution& execution,
                     const std::function<void(std::size_t, double)>& on_start) {
  exec::Checkpointer checkpointer(execution,
                                  [this](storage::Record& record) { transfer_preface(record); });
  if (latest_ != nullptr) std::apply(on_start, checkpointer.restore(*latest_));
  checkpointer.run();
}

}  // namespace headrace
