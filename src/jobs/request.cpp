#include "jobs/request.hpp"
#include "core/errors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/remote/url.hpp"
#include "jobs/outputs.hpp"
#include "jobs/specs.hpp"

namespace headrace::jobs {

std::filesystem::path relative_folder(const Job& job) {
  const auto folder = job.folder.is_absolute() ? proximate(job.folder) : job.folder;
  return folder == "." ? "" : folder;
}

Request::Request(const Job& job)
    : JobOptions(job.options),
      inputs(job.inputs),
      outputs(job.outputs),
      parameters(job.parameters),
      folder(relative_folder(job)),
      speaks(job.speaks()) {
  if (mpi && engine.ranks == nullptr)
    throw ProgramError("a job with mpi needs the command, or in C++ an engine's `ranks`");
  // These are recorded in the outputs and the log.
  for (auto* bindings : {&inputs, &outputs}) {
    for (auto& binding : *bindings) {
      const auto start = binding.find('=') + 1;
      if (io::is_url(binding) || !io::is_url(binding.substr(start))) continue;
      const auto [file, dataset] = locate(binding.substr(start));
      binding.resize(start);
      binding += dataset.empty() ? file.native()
                                 : fmt::format("{}:{}{}", file.native(),
                                               dataset.starts_with('/') ? "" : "/", dataset);
    }
  }
  engine.alone = !job.foreach.empty();
  if (!engine.scratch.empty()) engine.scratch = folder / engine.scratch;
}

Bindings open_inputs(const Request& request, const std::map<std::string, Array>& opened) {
  Bindings bindings;
  auto options = request.open;
  for (const auto& each : stored_variables(request)) options.except.push_back(each.file);
  for (const auto& input : request.inputs) {
    const auto [name, place] = split_binding(input, "-i", dataset_form);
    if (bindings.inputs.contains(name))
      fail<ProgramError>("two inputs are named '{}'", printable(name));
    const auto location = locate(place, request.folder);
    options.stack = std::ranges::count(request.stacked, name) != 0;
    bindings.inputs.emplace(name, opened.contains(name)
                                      ? opened.at(name)
                                      : open(location.file, location.dataset, options));
  }
  for (const auto& name : request.stacked) {
    if (!bindings.inputs.contains(name))
      fail<ProgramError>("--stack names '{}', which is no input", printable(name));
  }
  for (const auto& parameter : request.parameters) {
    const auto [name, literal] = split_binding(parameter, "--set", "NAME=VALUE");
    bindings.parameters[name] = literal;
  }
  return bindings;
}

}  // namespace headrace::jobs
