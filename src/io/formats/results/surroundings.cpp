#include "io/formats/results/surroundings.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <headrace/inspect.hpp>

#include "core/errors.hpp"

namespace headrace::io {
namespace {

constexpr const char* inherited_key = "headrace_inherited";

const char* linking_attribute(graph::Companion::Kind kind) {
  return kind == graph::Companion::Kind::grid_mapping ? "grid_mapping"
         : kind == graph::Companion::Kind::nexus_axis ? "axes"
                                                      : "coordinates";
}

/// These are true of one file alone.
bool identifies_a_file(std::string_view name) {
  return name.starts_with('_') || name.starts_with("headrace_") || name == "tracking_id" ||
         name == "coordinates" || name == "external_variables";
}

std::string history_line(const StorageOptions& options) {
  constexpr std::size_t longest = 500;
  auto program = options.program ? *options.program : std::string();
  std::ranges::replace(program, '\n', ';');
  std::erase(program, '\r');
  if (program.size() > longest) program = "see headrace_program";
  return fmt::format("{:%FT%TZ}: headrace {}{}{}", fmt::gmtime(std::time(nullptr)), version(),
                     program.empty() ? "" : ": ", printable(program));
}

}  // namespace

std::vector<graph::Companion> output_companions(const graph::NodePtr& node,
                                                const StorageOptions& options) {
  std::vector<graph::Companion> all;
  for (const auto& given : options.coords) {
    if (labels_an_axis(given)) continue;
    auto& companion = all.emplace_back(
        graph::Companion{.name = given.name, .values = given.numbers, .texts = given.texts});
    for (const auto& name : given.dims)
      companion.axes.push_back(std::ranges::find(options.dims, name) - options.dims.begin());
  }
  const auto is_given = [&](const std::string& name) {
    return std::ranges::count(options.coords, name, &OutputCoordinate::name) != 0 ||
           std::ranges::count(options.dims, name) != 0;
  };
  for (auto& companion : graph::companions_of(node)) {
    if (!is_given(companion.name) && is_dimension_name(companion.name) &&
        (companion.kind == graph::Companion::Kind::bounds ||
         !options.attrs.contains(linking_attribute(companion.kind))))
      all.push_back(std::move(companion));
  }
  return all;
}

Attributes inherited_file_attributes(const graph::NodePtr& node, const StorageOptions& options,
                                     bool wants_history) {
  auto attributes = graph::file_attributes_of(node);
  std::erase_if(attributes, [](const auto& entry) { return identifies_a_file(entry.first); });
  if (attributes.empty() && !wants_history) return {};
  const auto earlier = text_of(attributes, "history");
  attributes.insert_or_assign("history", fmt::format("{}{}{}", history_line(options),
                                                     earlier.empty() ? "" : "\n", earlier));
  return attributes;
}

void mark_inherited(FileOptions& options) {
  std::erase_if(options.inherited,
                [&](const auto& entry) { return options.given.contains(entry.first); });
  if (options.inherited.empty()) return;
  std::string names;
  for (const auto& entry : options.inherited) names += entry.first + ';';
  options.inherited.emplace(inherited_key, names);
}

Attributes without_inherited(Attributes attributes) {
  const auto names = fmt::format(";{}{};", text_of(attributes, inherited_key), inherited_key);
  std::erase_if(attributes, [&](const auto& entry) {
    return names.find(';' + entry.first + ';') != names.npos;
  });
  return attributes;
}

void CompanionLinks::add(const graph::Companion& companion, const std::string& name,
                         Attributes& result) {
  auto text = name;
  if (companion.kind == graph::Companion::Kind::nexus_axis) {
    nexus_axes_.at(companion.axes[0]) = name;
    text = fmt::format("{}", fmt::join(nexus_axes_, ":"));
  } else if (companion.kind == graph::Companion::Kind::coordinate) {
    coordinates_.push_back(name);
    text = fmt::format("{}", fmt::join(coordinates_, " "));
  }
  result.insert_or_assign(linking_attribute(companion.kind), text);
}

std::vector<std::string> CompanionLinks::nexus_axes() const {
  const auto unnamed = std::ranges::count(nexus_axes_, ".");
  return unnamed == std::ssize(nexus_axes_) ? std::vector<std::string>() : nexus_axes_;
}

}  // namespace headrace::io
