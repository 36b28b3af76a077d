#include "jobs/outdated.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <headrace/batch.hpp>
#include <headrace/inspect.hpp>

#include "core/errors.hpp"
#include "io/formats/format.hpp"
#include "io/formats/results/attributes.hpp"
#include "io/remote/url.hpp"
#include "jobs/specs.hpp"

namespace headrace::jobs {
namespace {

namespace fs = std::filesystem;

/// Where a symbolic link leads, whether or not a file is there.
fs::path target_of(fs::path file) {
  std::error_code error;
  for (int links = 0; links < 40 && is_symlink(file, error); ++links)
    file = file.parent_path() / read_symlink(file, error);
  return file;
}

fs::path hidden_name(const fs::path& file, std::string_view stamp) {
  std::string end(stamp.substr(stamp.size() - std::min<std::size_t>(stamp.size(), 8)));
  std::ranges::replace(end, '/', '_');
  return file.parent_path() / fmt::format(".{}.outdated-{}", file.filename().native(), end);
}

/// One of its stamps, if it holds nothing but these outputs of a job and their dimensions.
std::string sole_stamp(const fs::path& file, const std::set<fs::path>& datasets) {
  if (!io::format_to_write(file).has_names) {
    const auto array = stored_array({{}, file, *datasets.begin()});
    return array ? text_attribute(array->attrs(), "headrace_job") : "";
  }
  std::set<fs::path> images;
  for (const auto& group : list_groups(file)) {
    const bool is_ours = datasets.contains(group.path) && io::describes_an_image(group.attributes);
    if (!group.attributes.empty() && !is_ours) return {};
    if (is_ours) images.insert(group.path);
  }
  std::string stamp;
  std::set<std::string> dimensions;
  std::set<std::string> others;
  for (const auto& dataset : list_datasets(file)) {
    const auto own = text_attribute(dataset.attributes, "headrace_job");
    const bool is_level = images.contains(fs::path(dataset.path).parent_path());
    if (is_level && own.empty()) continue;
    if (own.empty() || (!is_level && !datasets.contains(dataset.path))) {
      others.insert(fs::path(dataset.path).filename());
      continue;
    }
    stamp = own;
    dimensions.insert(dataset.dims.begin(), dataset.dims.end());
  }
  return std::ranges::includes(dimensions, others) ? stamp : "";
}

/// It opens each input by itself, since the item may have failed for want of another.
bool is_input(const OutputPlace& output, const Request& request) {
  const auto old = stored_array(output, {.allow_missing_sources = true});
  std::vector<Location> locations;
  for (const auto& input : request.inputs)
    std::ranges::move(locations_of(input, request.folder), std::back_inserter(locations));
  return std::ranges::any_of(locations, [&](const Location& location) {
    if (io::is_same_place(location.file, output.file)) return true;
    try {
      return old && std::ranges::any_of(find_files(location.file), [&](const fs::path& file) {
               const auto array =
                   stored_array({{}, file, location.dataset}, {.allow_missing_sources = true});
               return array && !io::is_same_place(file, output.file) &&
                      reliance_on(*array, *old) != Reliance::none;
             });
    } catch (const InputError&) {
      return false;
    }
  });
}

}  // namespace

std::vector<std::string> set_aside(const Request& request, const std::vector<Stamped>& stamped) {
  std::map<fs::path, std::set<fs::path>> files;
  std::set<fs::path> staying;
  const auto outputs = stored_variables(request);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto file = io::is_url(outputs[i].file) ? outputs[i].file
                                                  : target_of(outputs[i].file).lexically_normal();
    files[file].insert(plain_dataset(outputs[i].dataset));
    try {
      if ((!stamped.empty() && stamped[i].is_current && !stamped[i].needs_proof) ||
          is_input(outputs[i], request))
        staying.insert(file);
    } catch (const Error&) {
      staying.insert(file);  // It may be one.
    }
  }
  std::vector<std::string> notes;
  for (const auto& [file, datasets] : files) {
    std::string stamp;
    try {
      if (!staying.contains(file)) stamp = sole_stamp(file, datasets);
    } catch (const Error&) {
      continue;  // It is not there, or is nothing that a job has written.
    }
    // What has replaced an input is all that is left of that.
    if (stamp.empty() || !program_applied_in_place(stamp).empty()) continue;
    auto error = std::make_error_code(std::errc::operation_not_supported);
    if (!io::is_url(file)) rename(file, hidden_name(file, stamp), error);
    notes.push_back(
        fmt::format("{} is outdated, {}", printable(file.string()),
                    error ? "and cannot be set aside: " + error.message()
                          : "and is now " + printable(hidden_name(file, stamp).string())));
  }
  return notes;
}

std::optional<fs::path> set_aside_as(const fs::path& file, std::string_view stamp) {
  std::error_code absent;
  auto hidden = hidden_name(target_of(file), stamp);
  return exists(hidden, absent) && !exists(file, absent) ? std::optional(hidden) : std::nullopt;
}

void take_back(const fs::path& hidden, const fs::path& file) {
  std::error_code taken;
  rename(hidden, target_of(file), taken);
}

}  // namespace headrace::jobs
