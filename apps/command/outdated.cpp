#include "outdated.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "specs.hpp"

namespace headrace::command {
namespace {

namespace fs = std::filesystem;

fs::path hidden_name(const fs::path& file, std::string_view stamp) {
  std::string end(stamp.substr(stamp.size() - std::min<std::size_t>(stamp.size(), 8)));
  std::ranges::replace(end, '/', '_');
  return file.parent_path() / fmt::format(".{}.outdated-{}", file.filename().native(), end);
}

/// One of its stamps, if it holds nothing but these outputs of a job and their dimensions.
std::string sole_stamp(const fs::path& file, const std::set<fs::path>& datasets) {
  const auto has_attributes = [](const GroupInfo& group) { return !group.attributes.empty(); };
  if (std::ranges::any_of(list_groups(file), has_attributes)) return {};
  std::string stamp;
  std::set<std::string> dimensions;
  std::set<std::string> others;
  for (const auto& dataset : list_datasets(file)) {
    const auto own = text_attribute(dataset.attributes, "headrace_job");
    if (own.empty() || !datasets.contains(dataset.path)) {
      others.insert(fs::path(dataset.path).filename());
      continue;
    }
    stamp = own;
    dimensions.insert(dataset.dims.begin(), dataset.dims.end());
  }
  return std::ranges::includes(dimensions, others) ? stamp : "";
}

bool is_input(const Stored& output, const EvalRequest& request, const Bindings& bindings) {
  const auto old = stored_array(output, {.allow_missing_sources = true});
  return std::ranges::any_of(request.inputs, [&](const std::string& input) {
    const auto [name, place] = split_binding(input, "-i", dataset_form);
    std::error_code absent;
    return equivalent(locate(place).file, output.file, absent) ||
           (old && bindings.inputs.contains(name) &&
            reliance_on(bindings.inputs.at(name), *old) != Reliance::none);
  });
}

}  // namespace

std::vector<std::string> set_aside(const EvalRequest& request, const std::vector<Stamped>& stamped,
                                   const Bindings& bindings) {
  std::map<fs::path, std::set<fs::path>> files;
  std::set<fs::path> staying;
  const auto outputs = stored_variables(request);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto file = outputs[i].file.lexically_normal();
    files[file].insert(plain_dataset(outputs[i].dataset));
    if ((!stamped.empty() && stamped[i].is_current && !stamped[i].needs_proof) ||
        is_input(outputs[i], request, bindings))
      staying.insert(file);
  }
  std::vector<std::string> notes;
  for (const auto& [file, datasets] : files) {
    std::string stamp;
    try {
      if (!staying.contains(file)) stamp = sole_stamp(file, datasets);
    } catch (const InputError&) {
      continue;  // It is not there, or is nothing that a job has written.
    }
    if (stamp.empty()) continue;
    std::error_code error;
    rename(file, hidden_name(file, stamp), error);
    notes.push_back(
        fmt::format("{} is outdated, {}", printable(file.string()),
                    error ? "and cannot be set aside: " + error.message()
                          : "and is now " + printable(hidden_name(file, stamp).string())));
  }
  return notes;
}

void take_back(const fs::path& file, std::string_view stamp) {
  std::error_code absent;
  if (exists(hidden_name(file, stamp), absent) && !exists(symlink_status(file, absent)))
    rename(hidden_name(file, stamp), file, absent);
}

}  // namespace headrace::command
