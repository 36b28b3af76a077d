#include "stamp.hpp"

#include <headrace/headrace.hpp>

#include "json.hpp"
#include "outputs.hpp"

namespace headrace::command {
namespace {

constexpr std::string_view stamp_name = "headrace_job";

std::string stamp_for(const EvalRequest& request, const std::string& program,
                      const Bindings& bindings) {
  std::vector<Array> arrays;
  std::vector<std::string> names;
  for (const auto& [name, array] : bindings.inputs) {
    arrays.push_back(array);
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

/// Nothing if it has none, or is not there.
std::optional<std::string> stamp_on(const Stored& output, const OpenOptions& options) {
  if (std::error_code absent; !exists(output.file, absent)) return std::nullopt;
  try {
    const auto array = open_files({output.file}, output.dataset, options);
    const auto stamp = array.attrs().find(stamp_name);
    if (stamp != array.attrs().end() && stamp->second.text() != nullptr)
      return *stamp->second.text();
  } catch (const InputError&) {  // If it matters, the run says what is wrong with it.
  }
  return std::nullopt;
}

}  // namespace

bool stamp_outputs(EvalRequest& request, const std::string& program, const Bindings& bindings) {
  const auto common = stamp_for(request, program, bindings);
  bool is_current = !request.outputs.empty();
  for (const auto& output : stored_variables(request)) {
    const auto stamp = fingerprint({}, common + output.name);
    const auto found = stamp_on(output, {});
    is_current = is_current && found == stamp;
    // One that has lost a shard is done again.
    if (found || stamp_on(output, {.allow_missing_sources = true}))
      request.replaceable.insert(output.name);
    request.attributes.push_back(fmt::format(R"({}.{}="{}")", output.name, stamp_name, stamp));
  }
  return is_current;
}

}  // namespace headrace::command
