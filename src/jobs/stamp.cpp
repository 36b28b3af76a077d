#include "jobs/stamp.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <headrace/batch.hpp>

#include "core/digest.hpp"
#include "engine/access.hpp"
#include "engine/lookahead.hpp"
#include "graph/identity.hpp"
#include "graph/inputs.hpp"
#include "io/formats/open.hpp"
#include "io/remote/traffic.hpp"
#include "io/remote/url.hpp"
#include "jobs/json.hpp"
#include "jobs/outdated.hpp"
#include "jobs/specs.hpp"

namespace headrace::jobs {
namespace {

/// Those of 0.1.0 are the bare digest.
constexpr std::string_view stamp_prefix = "2-";

/// The inputs that writing the outputs changes, each with its dataset. They count by name alone.
using Consumed = std::map<std::string, std::string>;

/// If the output replaces what an input reads, all the inputs that need its file.
Consumed consumed_by(const OutputPlace& output, const std::optional<Array>& old,
                     const Request& request, const Bindings& bindings) {
  Consumed in_its_file;
  bool replaces = false;
  for (const auto& input : old ? request.inputs : std::vector<std::string>()) {
    const auto name = input.substr(0, input.find('='));
    const auto reliance = reliance_on(bindings.inputs.at(name), *old);
    replaces |= reliance == Reliance::dataset;
    for (const auto& location : locations_of(input, request.folder)) {
      if (reliance != Reliance::none || io::is_same_place(location.file, output.file))
        in_its_file[name] = location.dataset;
    }
  }
  return replaces ? in_its_file : Consumed();
}

/// The state of an input's file says nothing of coordinates that lie in others, as Zarr's do.
std::string coordinates_apart(const std::vector<Array>& inputs, const std::string& folder) {
  Digest digest(folder);
  bool has_any = false;
  for (const auto& stored : graph::stored_inputs(nodes_of(inputs))) {
    for (const auto& dimension : stored->dimensions) {
      if (dimension.id.inode == 0 || dimension.id.inode == stored->id.inode) continue;
      has_any = true;
      if (dimension.coordinate) dimension.coordinate->source->identify(digest);
      for (std::size_t i = 0; dimension.texts && i < dimension.texts->size(); ++i)
        digest.add((*dimension.texts)[i]);
    }
  }
  return has_any ? digest.hex() : "";
}

bool is_growing(const Bindings& bindings) {
  return std::ranges::any_of(bindings.inputs, [](const auto& input) {
    return std::ranges::any_of(graph::stored_inputs({node_of(input.second)}),
                               [](const auto& stored) { return stored->is_being_written; });
  });
}

/// Of the program, the inputs and the layout, exactly as 0.1.0 made it.
std::string digest_for(const Request& request, std::string program, const Bindings& bindings,
                       const Consumed& consumed) {
  std::vector<Array> arrays;
  std::vector<std::string> names;
  for (const auto& [name, array] : bindings.inputs) {
    if (consumed.contains(name)) continue;
    arrays.push_back(raw(array));
    names.push_back(name);
  }
  std::erase(program, '\r');
  Json settings{{"program", program},
                {"inputs", names},
                {"parameters", bindings.parameters},
                {"dims", request.dims},
                {"attributes", request.attributes},
                {"chunks", request.chunks},
                {"compress", request.save.compress},
                {"shards", request.save.shards}};
  if (request.pack) settings["pack"] = to_string(*request.pack);
  if (const auto& save = request.save;
      save.zarr_format != 0 || !request.shard_shape.empty() || save.pyramid)
    settings["zarr"] = {save.zarr_format, request.shard_shape, save.pyramid};
  return digest_of(graph::fingerprint(nodes_of(arrays), graph::Inputs::by_state, request.folder) +
                   json_line(settings) + coordinates_apart(arrays, request.folder)) +
         (consumed.empty() ? "" : json_line(consumed));
}

/// Whether 0.1.0 has applied this program in place, and no other input has changed since. It did
/// not know every link, and joined some files in another order, so its digest may not tell.
bool was_applied(const Array& old, const OutputPlace& output, const Request& request,
                 const std::string& program, const Consumed& consumed) {
  if (text_attribute(old.attrs(), "headrace_program") != program) return false;
  for (const auto& [name, attribute] : provenance(request)) {
    if (text_attribute(old.attrs(), name) != *attribute.text()) return false;
  }
  struct stat written {};
  if (::stat(output.file.c_str(), &written) != 0) return false;
  return std::ranges::all_of(request.inputs, [&](const std::string& input) {
    const auto [name, place] = split_binding(input, "-i", dataset_form);
    return consumed.contains(name) ||
           std::ranges::all_of(
               find_files(locate(place, request.folder).file), [&](const auto& file) {
                 struct stat status {};
                 return ::stat(file.c_str(), &status) == 0 &&
                        std::pair(status.st_ctim.tv_sec, status.st_ctim.tv_nsec) <
                            std::pair(written.st_mtim.tv_sec, written.st_mtim.tv_nsec);
               });
  });
}

/// The end of a stamp for `program_applied_in_place`. Comments and spaces make no difference to it.
/// `beside` are the other inputs in the replaced file, as it is on purpose that one of those
/// changes.
std::string in_place_suffix(const std::string& program, const Bindings& bindings,
                            const Consumed& beside) {
  std::string code;
  bool in_comment = false;
  for (const char letter : program) {
    in_comment = letter == '#' || (in_comment && letter != '\n');
    if (!in_comment && std::isspace(static_cast<unsigned char>(letter)) == 0) code += letter;
  }
  return '+' + fingerprint({}, json_line({code, bindings.parameters, beside}));
}

/// An output as it is now.
/// It keeps no array, since each of those holds its file open.
struct Found {
  std::optional<Array> look_at(const OutputPlace& output, std::string_view stamp_name) {
    place = output;
    auto array = stored_array(output);
    is_whole = array.has_value();
    if (!array) array = even_if_damaged();
    exists = array.has_value();
    if (array) stamp = text_attribute(array->attrs(), stamp_name);
    return array;
  }
  std::optional<Array> even_if_damaged() const {
    return stored_array(place, {.allow_missing_sources = true});
  }

  OutputPlace place;
  bool exists = false;
  bool is_whole = false;  ///< One that has lost a shard is done again.
  std::string stamp;
  bool replaces_input = false;
};

}  // namespace

std::optional<Array> stored_array(const OutputPlace& output, const OpenOptions& options) {
  if (std::error_code absent; !io::is_url(output.file) && !exists(output.file, absent))
    return std::nullopt;
  const io::Traffic::Scope own(std::make_shared<io::Traffic>());
  try {
    return wrap(
        graph::stored_input(io::open_output(output.file, output.dataset, options), compute_labels));
  } catch (const InputError& error) {
    // It may well be there, and be all that is left of an input.
    if (io::Traffic::current()->has_failed) throw ResourceError(error.what());
    return std::nullopt;  // If it matters, the run says what is wrong with it.
  }
}

std::string text_attribute(const Attributes& attributes, std::string_view name) {
  const auto found = attributes.find(name);
  return found == attributes.end() || found->second.text() == nullptr ? "" : *found->second.text();
}

std::string_view program_applied_in_place(std::string_view stamp) {
  return stamp.substr(std::min(stamp.find('+'), stamp.size()));
}

bool are_current(const std::vector<Stamped>& outputs) {
  return !outputs.empty() && std::ranges::all_of(outputs, &Stamped::is_current);
}

std::vector<Stamped> stamp_outputs(Request& request, const std::string& program,
                                   const Bindings& bindings, Stamper stamper) {
  const std::string_view name = stamper == Stamper::job ? "headrace_job" : "headrace_resume";
  const auto outputs = stored_variables(request);
  std::vector<Found> found(outputs.size());
  std::set<std::string> replaced;
  Consumed consumed;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto old = found[i].look_at(outputs[i], name);
    auto own = consumed_by(outputs[i], old, request, bindings);
    for (const auto& input : own) {
      if (reliance_on(bindings.inputs.at(input.first), *old) == Reliance::dataset)
        replaced.insert(input.first);
    }
    found[i].replaces_input = !own.empty();
    consumed.merge(own);
  }
  auto beside = consumed;
  std::erase_if(beside, [&](const auto& input) { return replaced.contains(input.first); });
  const auto earlier = digest_for(request, program, bindings, consumed);
  // Another layout is no reason to apply a program to its own result.
  Request plain;
  plain.folder = request.folder;
  const auto digest = !consumed.empty() ? digest_for(plain, program, bindings, consumed)
                      : request.engine.overflow == Overflow::wrap ? earlier + " wrap"
                                                                  : earlier;
  std::vector<Stamped> stamped;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto& output = outputs[i];
    const auto stamp = std::string(stamp_prefix) + fingerprint({}, digest + output.name) +
                       (found[i].replaces_input ? in_place_suffix(program, bindings, beside) : "");
    const auto first_stamp = fingerprint({}, earlier + output.name);
    for (const auto& each : {stamp, first_stamp}) {
      const auto hidden = found[i].exists || stamper != Stamper::job
                              ? std::nullopt
                              : set_aside_as(output.file, each);
      if (!hidden) continue;
      if (request.may_write()) take_back(*hidden, output.file);
      found[i].look_at({output.name, request.dry_run ? *hidden : output.file, output.dataset},
                       name);
    }
    const auto& borne = found[i].stamp;
    const bool matches =
        borne == stamp || borne == first_stamp ||
        (!consumed.empty() && !borne.empty() && !borne.starts_with(stamp_prefix) &&
         was_applied(found[i].even_if_damaged().value(), output, request, program, consumed));
    const bool is_current =
        matches && found[i].is_whole && !(request.follow && is_growing(bindings));
    stamped.push_back({output, stamp, is_current, borne == first_stamp && consumed.empty()});
    if (consumed.empty() && (matches || (stamper == Stamper::job && !borne.empty())))
      request.replaceable.insert(output.name);
    // An input that was merely touched or copied counts as changed, but is no reason to go again.
    if (found[i].replaces_input &&
        (matches || program_applied_in_place(borne) == program_applied_in_place(stamp)))
      request.spent_input = output.file.string() + ':' + output.dataset;
    request.attributes.push_back(fmt::format(R"({}.{}="{}")", output.name, name, stamp));
  }
  request.save.sync = true;
  return stamped;
}

Reliance reliance_on(const Array& input, const Array& other) {
  auto reliance = Reliance::none;
  for (const auto& theirs : graph::stored_inputs({node_of(other)})) {
    for (const auto& ours : graph::stored_inputs({node_of(input)})) {
      if (ours->datasets.contains(theirs->id)) return Reliance::dataset;
      const auto next = ours->datasets.lower_bound({theirs->id.device, theirs->id.inode});
      if (next != ours->datasets.end() && next->device == theirs->id.device &&
          next->inode == theirs->id.inode)
        reliance = Reliance::file;
    }
  }
  return reliance;
}

}  // namespace headrace::jobs
