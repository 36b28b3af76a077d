#include <chrono>

#include "binding.hpp"

namespace binding {
namespace {

using Flags = std::map<std::string, std::vector<std::string>>;

/// Each item's line of JSON. Warnings and notes go to the watcher.
std::vector<std::string> run_job(const std::filesystem::path& file,
                                 const std::vector<std::string>& parameters,
                                 const std::vector<std::string>& items,
                                 const std::vector<std::string>& inputs, const Flags& flags,
                                 const std::string& part, bool dry_run,
                                 const std::filesystem::path& log,
                                 const std::filesystem::path& cache, nb::handle watcher) {
  std::vector<std::string> lines;
  supervise(watcher, [&](const hr::RunOptions& watch) {
    auto job = hr::Job::read(file);
    for (const auto& setting : parameters) job.set_parameter(setting);
    for (const auto& input : inputs) job.set_input(input);
    if (!items.empty()) job.set_items(items);
    for (const auto& [name, values] : flags) job.options.set(name, values);
    job.options.json = true;  // Results are then whole, or refused.
    job.options.part = part;
    job.options.dry_run = dry_run;
    job.options.log = log;
    job.options.engine.cache = cache;
    const auto start = std::chrono::steady_clock::now();
    const auto on_start = [&](const std::filesystem::path& item) {
      auto options = watch;
      const auto name = item.empty() ? "" : hr::printable(item.string()) + ": ";
      options.on_warning = [&, name](const std::string& text) { watch.on_warning(name + text); };
      return options;
    };
    const auto on_count = [&](std::size_t ended, std::size_t items) {
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      watch.on_progress({.fraction = static_cast<double>(ended) / static_cast<double>(items),
                         .seconds = taken.count()});
    };
    for (auto& item : hr::run_job(job, {watch.stop, on_start, {}, on_count, watch.on_warning}))
      lines.push_back(std::move(item.json));
  });
  return lines;
}

}  // namespace

void add_jobs(nb::module_& module) { module.def("run_job", run_job); }

}  // namespace binding
