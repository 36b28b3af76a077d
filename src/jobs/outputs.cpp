#include "jobs/outputs.hpp"
#include "core/errors.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <headrace/headrace.hpp>

#include "io/formats/format.hpp"
#include "jobs/json.hpp"
#include "jobs/specs.hpp"

namespace headrace::jobs {
namespace {

/// Numbers that JSON does not allow, such as "NaN", "-999." and "[.5, 1]".
std::optional<Attribute> parse_floats(const std::string& text) {
  const bool is_list = text.starts_with('[') && text.ends_with(']');
  std::vector<double> numbers;
  for (const auto& item :
       is_list ? split_list(text.substr(1, text.size() - 2)) : std::vector{text}) {
    const auto* end = item.data() + item.size();
    const auto parsed = std::from_chars(item.data(), end, numbers.emplace_back());
    // "007" is a name.
    if (parsed.ec != std::errc() || parsed.ptr != end ||
        (!is_list && item.find_first_not_of("0123456789") == std::string::npos))
      return std::nullopt;
  }
  return Attribute(numbers, is_list ? Shape{std::ssize(numbers)} : Shape{});
}

/// A number, a list or a quoted string. Anything else is text as it stands.
Attribute parse_attribute(std::string_view key, const std::string& text) {
  const auto value = Json::parse(text, nullptr, false);
  if (value.is_string()) return value.get<std::string>();
  const auto items = value.is_array() ? value : Json::array({value});
  const auto shape = value.is_array() ? Shape{std::ssize(items)} : Shape{};
  const auto all = [&](auto is) {
    return !items.empty() && std::all_of(items.begin(), items.end(), is);
  };
  if (key == "units") return text;  // "1" is a unit.
  if (all([](const Json& item) { return item.is_string(); }))
    return {items.get<std::vector<std::string>>(), shape};
  if (all([](const Json& item) { return item.is_number_integer() && item.get<double>() < 0x1p63; }))
    return {items.get<std::vector<std::int64_t>>(), shape, DType::int64};
  if (all([](const Json& item) { return item.is_number_unsigned(); }))
    return {items.get<std::vector<std::uint64_t>>(), shape, DType::uint64};
  if (all([](const Json& item) { return item.is_number(); }))
    return {items.get<std::vector<double>>(), shape};
  return parse_floats(text).value_or(text);
}

/// Floats, unless they are a single number or the coordinate of an axis.
Array packed(const Array& array, DType dtype, const OutputPlace& place, const SaveOptions& options,
             const Lookahead& lookahead) {
  if (const auto& format = io::format_to_write(place.file);
      !format.has_attributes || options.pyramid)
    fail<ProgramError>("--pack needs attributes, for which {} has no place",
                       options.pyramid ? "a pyramid" : format.name);
  const std::vector<std::string> own{std::filesystem::path(place.dataset).filename()};
  if (kind_of(array.dtype()) != Kind::floating || array.ndim() == 0 ||
      (options.dims.empty() ? array.dims() : options.dims) == own)
    return array;
  return std::get<Array>(dynamic::call("pack", {{array}, {dtype}}, {}, lookahead).held);
}

}  // namespace

Attributes provenance(const Request& request) {
  Attributes attributes;
  auto inputs = request.inputs;
  for (auto& input : inputs) {
    if (std::ranges::count(request.stacked, input.substr(0, input.find('='))) != 0)
      input += " (stacked)";
  }
  attributes.emplace("headrace_inputs", fmt::format("{}", fmt::join(inputs, "\n")));
  if (!request.parameters.empty())
    attributes.emplace("headrace_parameters",
                       fmt::format("{}", fmt::join(request.parameters, "\n")));
  return attributes;
}

std::vector<OutputPlace> stored_variables(const Request& request) {
  std::vector<OutputPlace> stored;
  for (const auto& output : request.outputs) {
    const auto [name, place] = split_binding(output, "-o", dataset_form);
    const auto location = locate(place, request.folder);
    // Viewers look for an image at the root of its store.
    const auto unnamed = request.save.pyramid ? "/" : name;
    stored.push_back({name, location.file, location.dataset.empty() ? unnamed : location.dataset});
  }
  return stored;
}

std::vector<Output> file_outputs(const Request& request, const Program& program,
                                 const std::string& text, const Lookahead& lookahead,
                                 const std::function<Array(const Array&)>& change) {
  const auto stored = stored_variables(request);
  std::map<std::string, SaveOptions> options;
  auto common = request.save;
  common.attrs = provenance(request);
  common.program = std::make_shared<const std::string>(text);
  for (const auto& each : stored) {
    auto& own = options[each.name] = common;
    own.overwrite |= request.replaceable.contains(each.name);
  }
  const auto options_of = [&](const std::string& name, std::string_view flag) -> SaveOptions& {
    if (!options.contains(name))
      fail<ProgramError>("{} names '{}', which is no output", in_own_words(flag), printable(name));
    return options[name];
  };
  for (const auto& dims : request.dims) {
    const auto [name, names] = split_binding(dims, "--dims", "NAME=a,b");
    options_of(name, "--dims").dims = split_list(names);
  }
  for (const auto& attribute : request.attributes) {
    const auto dot = attribute.find('.');
    const auto sign = attribute.find('=');
    if (sign == std::string::npos || dot > sign)
      fail<ProgramError>("--attr takes NAME.KEY=VALUE, not '{}'", printable(attribute));
    const auto key = attribute.substr(dot + 1, sign - dot - 1);
    const auto value = parse_attribute(key, attribute.substr(sign + 1));
    if (const auto name = attribute.substr(0, dot); name != "/" || options.empty()) {
      options_of(name, "--attr").attrs.insert_or_assign(key, value);
    } else {
      for (auto& own : options) own.second.file_attrs.insert_or_assign(key, value);
    }
  }
  for (const auto& [given, member] : {std::pair(request.chunks, &SaveOptions::chunks),
                                      {request.shard_shape, &SaveOptions::shard_shape}}) {
    if (given.empty()) continue;
    // They go to the outputs with as many axes. If there is none, the library says what is wrong.
    const auto chunks = parse_chunks(given);
    const auto suits = [&](const OutputPlace& each) {
      return program[each.name].ndim() == chunks.size();
    };
    const bool suits_none = std::ranges::none_of(stored, suits);
    for (const auto& each : stored) {
      if (suits_none || suits(each)) options[each.name].*member = chunks;
    }
  }
  std::vector<Output> outputs;
  outputs.reserve(stored.size());
  for (const auto& each : stored) {
    auto array = change(program[each.name]);
    if (request.pack) array = packed(array, *request.pack, each, options[each.name], lookahead);
    outputs.emplace_back(array, each.file, each.dataset, options[each.name]);
  }
  return outputs;
}

}  // namespace headrace::jobs
