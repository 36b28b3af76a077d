#include "engine/resumption.hpp"

#include "core/errors.hpp"
#include "engine/agreement.hpp"
#include "graph/identity.hpp"
#include "plan/tile/division.hpp"

namespace headrace {

Resumption::Resumption(const Destinations& destinations, const std::vector<plan::Output>& outputs,
                       const std::filesystem::path& scratch, const RunOptions& options,
                       exec::Communicator* ranks)
    : ranks_(ranks) {
  const int rank = ranks != nullptr ? ranks->rank() : 0;
  if (!destinations.is_on_host())
    throw ProgramError("a run that writes to a GPU's memory cannot be resumed");
  const auto roots = roots_of(outputs);
  auto files = destinations.files();
  if (files.empty()) {
    files.push_back(
        (scratch.empty() ? options.folder : scratch) /
        graph::fingerprint(roots, graph::Inputs::by_label, options.folder).substr(0, 16));
    if (rank == 0) file_lock_ = lock_file(files[0], options);
    if (ranks != nullptr) meet(*ranks);
  } else if (!scratch.empty()) {
    files.push_back(scratch /
                    digest_of(weakly_canonical(absolute(files[0])).native()).substr(0, 16));
  }
  folder_ = io::resume_folder_of(files.front());
  for (auto& file : files) file = io::folder_of_rank(io::resume_folder_of(file), rank);
  scratch_ = scratch.empty() ? files.front() : files.back();
  checkpoints_.emplace(files, graph::fingerprint(roots, graph::Inputs::by_state, options.folder) +
                                  destinations.identity());
}

void Resumption::transfer_preface(io::Record& record) {
  record.list(machine_);
  record.list(seeds_);
  record.list(outline_);
  if (!record.loads() || checkpoints_->format() >= 2) record.list(choices_);
}

void Resumption::require_suitable(const std::string& reason) const {
  for (const auto& each : ranks_ != nullptr ? gather(*ranks_, reason) : std::vector{reason}) {
    if (!each.empty()) throw io::Unsuitable(each);
  }
}

void Resumption::refuse(std::string_view reason) const {
  fail<ResourceError>("the run cannot go on from its checkpoint: {}; to start anew, remove {}",
                      reason, printable(folder_.string()));
}

void Resumption::load(const std::stop_token& stop) {
  std::string reason;
  try {
    latest_ = checkpoints().load(stop);
  } catch (const io::Unsuitable& error) {
    reason = error.what();
  }
  if (latest_ != nullptr) {
    transfer_preface(*latest_);
    const int count = ranks_ != nullptr ? ranks_->size() : 1;
    if (const int planned = processes_in(machine_); planned != count)
      refuse(fmt::format("it is planned for {} rank{}, not {}", planned, planned == 1 ? "" : "s",
                         count));
  }
  require_suitable(reason);
  while (ranks_ != nullptr) {
    const auto numbers = gather(*ranks_, Shape{checkpoints().number()});
    const auto least = std::ranges::min_element(numbers)->at(0);
    if (least == std::ranges::max_element(numbers)->at(0)) return;
    if (least == 0) throw io::Unsuitable("not every rank has its part of it");
    if (checkpoints().number() == least) continue;
    latest_ = checkpoints().fall_back(least, stop);
    if (latest_ != nullptr) transfer_preface(*latest_);
  }
}

Placement Resumption::place(Devices& devices, Destinations& destinations,
                            Devices::Request request) {
  request.counts_steps = true;
  load(request.stop);
  if (latest_ == nullptr) {
    auto placement = ranks_ != nullptr ? place_together(*ranks_, devices, destinations, request)
                                       : devices.place(request);
    machine_ = numbers_of(placement.machine);
    seeds_ = graph::fresh_seeds(roots_of(request.outputs));
    if (ranks_ != nullptr) seeds_ = gather(*ranks_, seeds_)[0];
    outline_ = plan::outline(placement.plan);
    choices_ = to_json(placement.plan.choices);
    return placement;
  }
  plan::Machine machine;
  adopt_numbers(machine, machine_);
  machine.ranks = request.ranks = processes_in(machine_);
  request.outputs = with_seeds(destinations.planned_for(machine), seeds_);
  Placement placement;
  try {
    placement = devices.place_as(
        request, machine_,
        choices_.empty() ? std::nullopt : std::optional(plan::choices_from_json(choices_)));
  } catch (const ResourceError& error) {
    refuse(error.what());
  }
  require_suitable(plan::outline(placement.plan) == outline_
                       ? ""
                       : "it was planned otherwise, by another release or for another GPU");
  choices_ = to_json(placement.plan.choices);
  return placement;
}

void Resumption::run(exec::Execution& execution,
                     const std::function<void(std::size_t, double)>& on_start) {
  exec::Checkpointer checkpointer(execution,
                                  [this](io::Record& record) { transfer_preface(record); });
  if (latest_ != nullptr) std::apply(on_start, checkpointer.restore(*latest_));
  // After a stop they still wait for each other, so as to write a checkpoint or else to finish.
  if (ranks_ != nullptr) ranks_->stop = {};
  checkpointer.run();
}

}  // namespace headrace
