#include "stamp.hpp"

#include <headrace/headrace.hpp>

#include "json.hpp"
#include "outputs.hpp"
#include "specs.hpp"

namespace headrace::command {
namespace {

std::string stamp_for(const EvalRequest& request, const std::string& program,
                      const Bindings& bindings) {
  std::vector<Array> arrays;
  std::vector<std::string> names;
  for (const auto& [name, array] : bindings.inputs) {
    arrays.push_back(raw(array));
    names.push_back(name);
  }
  auto lines = program;
  std::erase(lines, '\r');
  return fingerprint(arrays, json_line({{"program", lines},
                                        {"inputs", names},
                                        {"parameters", bindings.parameters},
                                        {"dims", request.dims},
                                        {"attributes", request.attributes},
                                        {"chunks", request.chunks},
                                        {"compress", request.save.compress},
                                        {"shards", request.save.shards}}));
}

/// Nothing if it is not there.
std::optional<Array> stored_array(const Stored& output, const OpenOptions& options) {
  if (std::error_code absent; !exists(output.file, absent)) return std::nullopt;
  try {
    return open_files({output.file}, output.dataset, options);
  } catch (const InputError&) {  // If it matters, the run says what is wrong with it.
    return std::nullopt;
  }
}

std::optional<std::string> stamp_on(const std::optional<Array>& array, std::string_view name) {
  if (!array) return std::nullopt;
  const auto stamp = array->attrs().find(name);
  if (stamp == array->attrs().end() || stamp->second.text() == nullptr) return std::nullopt;
  return *stamp->second.text();
}

/// If the output replaces an input, all that lie in its file, each with its dataset. An input that
/// names no dataset has the only one.
std::map<std::string, std::string> consumed_by(const Stored& output, const EvalRequest& request) {
  std::map<std::string, std::string> in_its_file;
  bool replaces = false;
  for (const auto& input : request.inputs) {
    const auto [name, place] = split_binding(input, "-i", dataset_form);
    const auto location = locate(place);
    if (std::error_code absent; !equivalent(location.file, output.file, absent)) continue;
    in_its_file[name] = location.dataset;
    replaces |= location.dataset.empty()
                    ? stored_array(output, {}).has_value()
                    : plain_dataset(location.dataset) == plain_dataset(output.dataset);
  }
  if (!replaces) in_its_file.clear();
  return in_its_file;
}

}  // namespace

bool stamp_outputs(EvalRequest& request, const std::string& program, Bindings bindings,
                   Stamper stamper) {
  const std::string_view name = stamper == Stamper::job ? "headrace_job" : "headrace_resume";
  const auto outputs = stored_variables(request);
  // Writing changes these, so they count by their names alone.
  std::map<std::string, std::string> consumed;
  for (const auto& output : outputs) consumed.merge(consumed_by(output, request));
  for (const auto& input : consumed) bindings.inputs.erase(input.first);
  const auto common =
      stamp_for(request, program, bindings) + (consumed.empty() ? "" : json_line(consumed));

  bool is_current = !outputs.empty();
  for (const auto& output : outputs) {
    const auto stamp = fingerprint({}, common + output.name);
    const auto whole = stamp_on(stored_array(output, {}), name);
    is_current = is_current && whole == stamp;
    // One that has lost a shard is done again.
    const auto found =
        whole ? whole : stamp_on(stored_array(output, {.allow_missing_sources = true}), name);
    if (consumed.empty()) {
      if (stamper == Stamper::job ? found.has_value() : found == stamp)
        request.replaceable.insert(output.name);
    } else if (found == stamp && !consumed_by(output, request).empty()) {
      request.spent_input = output.file.string() + ':' + output.dataset;
    }
    request.attributes.push_back(fmt::format(R"({}.{}="{}")", output.name, name, stamp));
  }
  return is_current;
}

}  // namespace headrace::command
