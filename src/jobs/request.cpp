#include "jobs/request.hpp"
#include "core/errors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/access.hpp"
#include "graph/inputs.hpp"
#include "io/formats/advice.hpp"
#include "io/remote/url.hpp"
#include "jobs/json.hpp"
#include "jobs/outputs.hpp"
#include "jobs/specs.hpp"

namespace headrace::jobs {
namespace {

std::string without_its_secrets(const std::string& place) {
  if (!io::is_url(place)) return place;
  const auto [file, dataset] = locate(place);
  return dataset.empty()
             ? file.native()
             : fmt::format("{}:{}{}", file.native(), dataset.starts_with('/') ? "" : "/", dataset);
}

/// Nothing unless it names a group of one file.
std::optional<Array> open_group(const Location& location, const std::string& refusal) try {
  const auto groups = list_part(location.file, location.dataset, 1).groups;
  if (groups.empty() || groups[0].path != io::plain_path(location.dataset)) return std::nullopt;
  std::string identity = "group";
  for (const auto& [name, value] : groups[0].attributes)
    identity += json_line({name, to_json(value), to_string(value.dtype)});
  return wrap(graph::group_input(groups[0].attributes, identity, refusal));
} catch (const InputError&) {
  return std::nullopt;
}

Array open_input(const std::vector<Location>& locations, const OpenOptions& options) {
  if (locations.size() > 1) {
    std::vector<std::filesystem::path> files;
    for (const auto& each : locations)
      std::ranges::move(io::store_of(each.file).find(each.file, options.except),
                        std::back_inserter(files));
    return open_files(files, locations[0].dataset, options);
  }
  try {
    return open(locations[0].file, locations[0].dataset, options);
  } catch (const io::NoSuchArray& error) {
    if (auto group = open_group(locations[0], error.what())) return *group;
    throw;
  }
}

}  // namespace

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
  for (auto& input : inputs) input = with_places(input, folder, without_its_secrets);
  for (auto& output : outputs) {
    const auto start = output.find('=') + 1;
    if (!io::is_url(output))
      output = output.substr(0, start) + without_its_secrets(output.substr(start));
  }
  engine.alone = !job.foreach.empty();
  if (!engine.scratch.empty()) engine.scratch = folder / engine.scratch;
}

Bindings open_inputs(const Request& request, const std::map<std::string, Array>& opened) {
  Bindings bindings;
  auto options = request.open;
  for (const auto& each : stored_variables(request)) options.except.push_back(each.file);
  for (const auto& input : request.inputs) {
    const auto name = input.substr(0, input.find('='));
    if (bindings.inputs.contains(name))
      fail<ProgramError>("two inputs are named '{}'; to join files, list them with commas",
                         printable(name));
    options.stack = std::ranges::count(request.stacked, name) != 0;
    bindings.inputs.emplace(name, opened.contains(name)
                                      ? opened.at(name)
                                      : open_input(locations_of(input, request.folder), options));
  }
  for (const auto& name : request.stacked) {
    if (!bindings.inputs.contains(name))
      fail<ProgramError>("stack names '{}', which is no input", printable(name));
  }
  for (const auto& parameter : request.parameters) {
    const auto [name, literal] = split_binding(parameter, "--set", "NAME=VALUE");
    bindings.parameters[name] = literal;
  }
  return bindings;
}

}  // namespace headrace::jobs
