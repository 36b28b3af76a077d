#include "jobs/evaluation.hpp"
#include "core/errors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/commit/checkpoints.hpp"
#include "io/commit/journal.hpp"
#include "io/remote/stand_in.hpp"
#include "io/remote/url.hpp"
#include "jobs/follower.hpp"
#include "jobs/outputs.hpp"

namespace headrace::jobs {

Evaluation::Evaluation(const Request& request, const std::string& text, Bindings bindings,
                       Engine& engine, RunOptions watch) {
  watch.on_warning = [this, warn = watch.on_warning](const std::string& warning) {
    if (std::ranges::count(total_.warnings, warning) != 0) return;
    total_.warnings.push_back(warning);
    if (warn) warn(warning);
  };
  const auto stored = stored_variables(request);
  const auto first = stored.empty() ? "" : io::stand_in_for(stored[0].file, request.engine.scratch);
  bindings.lookahead = {&engine,
                        watch,
                        [this](const Report& report) { add(report); },
                        stored.empty() ? "" : absolute(first).parent_path(),
                        request.explain || request.dry_run,
                        bindings.lookahead.common};
  // Ranks would not all get as far in their journals.
  const auto* ranks = request.engine.alone ? nullptr : request.engine.ranks;
  if (request.resume && !bindings.lookahead.estimate && (ranks == nullptr || ranks->size() == 1)) {
    const auto name = stored.empty() ? request.folder / digest_of(text).substr(0, 16) : first;
    bindings.lookahead.journal = io::resume_folder_of(name).concat("-loops");
    bindings.lookahead.run.folder = request.folder;
  }
  std::optional<Follower> follower;
  if (request.follow && !bindings.lookahead.estimate) follower.emplace(request, text, bindings);
  const auto reusing = [&](const Array& array) {
    return follower ? follower->reusing(array) : array;
  };
  const Program program(text, bindings);

  auto outputs = request.only_prints
                     ? std::vector<Output>()
                     : file_outputs(request, program, text, bindings.lookahead, reusing);
  for (auto& result : program.results()) {
    if (std::ranges::count(stored, result.name.substr(0, result.name.find('[')),
                           &OutputPlace::name) != 0)
      continue;
    if (auto* array = std::get_if<Array>(&result.value)) *array = reusing(*array);
    printed_.emplace_back(std::move(result), request.json && !request.explain && !request.dry_run
                                                 ? PrintedResult::Form::json
                                                 : PrintedResult::Form::text);
  }
  if (request.only_prints && printed_.empty()) return;
  if (outputs.empty() && printed_.empty())
    throw ProgramError("there is nothing to compute; give a program such as 'y = a + b'");
  for (auto& result : printed_) result.request(outputs);

  if (!request.trace.empty()) watch.trace = io::place_in(request.folder, request.trace);
  watch.resume = request.resume;
  watch.folder = request.folder;
  if (request.explain && !request.dry_run) {
    plan_ = engine.explain(outputs, watch.stop, watch.resume);
  } else if (request.is_stored && printed_.empty()) {
    total_.resumed = 1;
    total_.device = "cpu";
    was_done_ = true;
  } else if (!request.spent_input.empty()) {
    fail<ProgramError>(
        "{} is already this program's result, so it would be applied twice; for that, "
        "use eval without --resume",
        printable(request.spent_input));
  } else if (!request.dry_run) {
    add(engine.run(outputs, watch));
    for (auto& result : printed_) result.collect();
  }
  if (!bindings.lookahead.journal.empty()) io::Journal::remove(bindings.lookahead.journal);
}

void Evaluation::add(const Report& report) {
  total_.device = report.device;
  total_.seconds += report.seconds;
  total_.startup_seconds += report.startup_seconds;
  total_.passes += report.passes;
  total_.bytes_read += report.bytes_read;
  total_.bytes_written += report.bytes_written;
  total_.requests += report.requests;
  total_.bytes_received += report.bytes_received;
  total_.bytes_sent += report.bytes_sent;
  total_.peak_host_bytes = std::max(total_.peak_host_bytes, report.peak_host_bytes);
  total_.peak_device_bytes = std::max(total_.peak_device_bytes, report.peak_device_bytes);
  total_.resumed = report.resumed;
  total_.ranks = report.ranks;
  // The last run has them in the program's order, but for those that only gave a length.
  for (const auto seed : std::exchange(total_.seeds, report.seeds)) {
    if (std::ranges::count(total_.seeds, seed) == 0) total_.seeds.push_back(seed);
  }
}

std::string Evaluation::text() const {
  if (plan_) return *plan_;
  std::string lines;
  for (const auto& result : printed_) lines += result.text() + '\n';
  return lines;
}

Cells Evaluation::cells() const {
  Cells all;
  for (const auto& result : printed_) std::ranges::move(result.cells(), std::back_inserter(all));
  return all;
}

Json Evaluation::json() const {
  if (plan_) return {{"plan", *plan_}};
  auto results = Json::object();
  for (const auto& result : printed_) {
    if (result.is_whole()) results[result.name()] = result.json();
  }
  return {{"results", results},
          {"warnings", total_.warnings},
          {"report",
           {{"device", total_.device},
            {"seconds", total_.seconds},
            {"startup_seconds", total_.startup_seconds},
            {"passes", total_.passes},
            {"bytes_read", total_.bytes_read},
            {"bytes_written", total_.bytes_written},
            {"requests", total_.requests},
            {"bytes_received", total_.bytes_received},
            {"bytes_sent", total_.bytes_sent},
            {"peak_host_bytes", total_.peak_host_bytes},
            {"peak_device_bytes", total_.peak_device_bytes},
            {"resumed", total_.resumed},
            {"ranks", total_.ranks},
            {"seeds", total_.seeds}}}};
}

}  // namespace headrace::jobs
