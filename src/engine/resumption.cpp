#include "engine/resumption.hpp"

#include "core/errors.hpp"
#include "graph/identity.hpp"
#include "plan/tile/division.hpp"

namespace headrace {

Resumption::Resumption(const Destinations& destinations, const std::vector<plan::Output>& outputs,
                       const std::filesystem::path& scratch, const RunOptions& options) {
  if (!destinations.is_on_host())
    throw ProgramError("a run that writes to a GPU's memory cannot be resumed");
  const auto roots = roots_of(outputs);
  auto files = destinations.files();
  if (files.empty()) {
    files.push_back(
        (scratch.empty() ? options.folder : scratch) /
        graph::fingerprint(roots, graph::Inputs::by_label, options.folder).substr(0, 16));
    file_lock_ = lock_file(files[0], options);
  } else if (!scratch.empty()) {
    files.push_back(scratch /
                    digest_of(weakly_canonical(absolute(files[0])).native()).substr(0, 16));
  }
  for (auto& file : files) file = io::resume_folder_of(file);
  folder_ = files.front();
  scratch_ = scratch.empty() ? folder_ : files.back();
  checkpoints_.emplace(files, graph::fingerprint(roots, graph::Inputs::by_state, options.folder) +
                                  destinations.identity());
}

void Resumption::transfer_preface(io::Record& record) {
  record.list(machine_);
  record.list(seeds_);
  record.list(outline_);
  if (!record.loads() || checkpoints_->format() >= 2) record.list(choices_);
}

Placement Resumption::place(Devices& devices, Destinations& destinations,
                            Devices::Request request) {
  request.counts_steps = true;
  latest_ = checkpoints_->load(request.stop);
  if (latest_ == nullptr) {
    auto placement = devices.place(request);
    machine_ = numbers_of(placement.machine);
    seeds_ = graph::fresh_seeds(roots_of(request.outputs));
    outline_ = plan::outline(placement.plan);
    choices_ = to_json(placement.plan.choices);
    return placement;
  }
  transfer_preface(*latest_);
  plan::Machine machine;
  adopt_numbers(machine, machine_);
  request.outputs = with_seeds(destinations.planned_for(machine), seeds_);
  try {
    auto placement = devices.place_as(
        request, machine_,
        choices_.empty() ? std::nullopt : std::optional(plan::choices_from_json(choices_)));
    if (plan::outline(placement.plan) != outline_)
      throw io::Unsuitable("it was planned otherwise, by another release or for another GPU");
    choices_ = to_json(placement.plan.choices);
    return placement;
  } catch (const ResourceError& error) {
    fail<ResourceError>("the run cannot go on from its checkpoint: {}; to start anew, remove {}",
                        error.what(), printable(folder_.string()));
  }
}

void Resumption::run(exec::Execution& execution,
                     const std::function<void(std::size_t, double)>& on_start) {
  exec::Checkpointer checkpointer(execution,
                                  [this](io::Record& record) { transfer_preface(record); });
  if (latest_ != nullptr) std::apply(on_start, checkpointer.restore(*latest_));
  checkpointer.run();
}

}  // namespace headrace
