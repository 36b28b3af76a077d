#include "io/formats/results/attributes.hpp"

#include <cmath>
#include <headrace/inspect.hpp>

#include "core/errors.hpp"
#include "graph/identity.hpp"
#include "graph/inputs.hpp"
#include "graph/units.hpp"

namespace headrace::io {
namespace {

/// These name other datasets, or describe this one's extent or storage.
bool is_local(std::string_view name) {
  constexpr std::array names{"_ChunkSizes", "_nc3_strict",   "actual_range",  "ancillary_variables",
                             "axes",        "bounds",        "cell_measures", "climatology",
                             "coordinates", "formula_terms", "grid_mapping",  "target",
                             "voxel_size"};
  return name.starts_with("headrace_") || std::ranges::count(names, name) != 0;
}

template <class T>
bool holds(DType dtype, const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    const auto size = std::abs(static_cast<double>(value));
    if (!is_inexact(dtype))
      return size <= 0x1p64 && size == std::trunc(size) &&
             ops::fits(static_cast<ops::Integer>(value), dtype);
    // From these on, a number is rounded to infinity.
    const double limit = dtype == DType::float16 ? 65520 : 0x1.ffffffp127;
    return dtype == DType::float64 || !std::isfinite(size) || size < limit;
  }
  return false;
}

/// netCDF needs a fill value to have the dtype of its dataset.
Attribute checked_attribute(const std::string& name, Attribute attribute, DType dtype) {
  const auto count =
      std::visit([](const auto& values) { return std::ssize(values); }, attribute.values);
  if (name.empty() || name.size() > 255 || name.find('\0') != std::string::npos ||
      is_structural(name))
    fail<ProgramError>("'{}' cannot be the name of an attribute", printable(name));
  if (!is_addressable(attribute.shape) || element_count(attribute.shape) != count ||
      is_complex(attribute.dtype))
    fail<ProgramError>("the attribute '{}' is not {} real numbers or strings", printable(name),
                       to_string(attribute.shape));
  if (must_be_numbers(name) && std::holds_alternative<std::vector<std::string>>(attribute.values))
    fail<ProgramError>("the attribute '{}' must be a number, or a list such as [0, 100]", name);
  if (name != "_FillValue" || is_complex(dtype)) return attribute;
  if (count != 1 ||
      !std::visit([&](const auto& values) { return holds(dtype, values[0]); }, attribute.values))
    fail<ProgramError>("the _FillValue is no value of {}", to_string(dtype));
  attribute.dtype = dtype;
  return attribute;
}

}  // namespace

bool is_structural(std::string_view name) {
  constexpr std::array names{"CLASS", "NAME", "DIMENSION_LIST", "DIMENSION_LABELS",
                             "REFERENCE_LIST"};
  return name.starts_with("_Netcdf4") || std::ranges::count(names, name) != 0;
}

bool describes_an_image(const Attributes& attributes) {
  return attributes.contains("multiscales") ||
         text_of(attributes, "ome").find("\"multiscales\"") != std::string_view::npos;
}

Attributes inherited_attributes(const graph::Node& node) {
  auto attributes =
      graph::description_of(node) ? Attributes(graph::attributes_of(node)) : Attributes();
  std::erase_if(attributes, [](const auto& entry) {
    return is_structural(entry.first) || is_local(entry.first);
  });
  if (const auto units = graph::units_of(node); !graph::description_of(node)) {
    if (!units.units.empty()) attributes.emplace("units", units.units);
    if (!units.calendar.empty()) attributes.emplace("calendar", units.calendar);
  }
  return attributes;
}

Attributes checked_file_attributes(Attributes attributes) {
  for (auto& [name, attribute] : attributes)
    attribute = checked_attribute(name, attribute, DType::complex128);
  return attributes;
}

Attributes result_attributes(const graph::NodePtr& node, const StorageOptions& options) {
  if (options.is_copy) return options.attrs;
  auto attributes = inherited_attributes(*node);
  std::string inputs;
  for (const auto& input : graph::stored_inputs({node}))
    inputs += (inputs.empty() ? "" : "\n") + input->label;
  if (!inputs.empty()) attributes.emplace("headrace_inputs", inputs);
  attributes.emplace("headrace_version", std::string(version()));
  for (const auto& [name, attribute] : options.attrs)
    attributes.insert_or_assign(name, checked_attribute(name, attribute, node->dtype));
  return attributes;
}

Attributes with_program(Attributes attributes, const std::shared_ptr<const std::string>& program) {
  if (program) attributes.emplace("headrace_program", *program);
  return attributes;
}

void add_run(Attributes& attributes, const graph::NodePtr& node, const std::string& settings,
             const std::vector<std::uint64_t>& seeds, DType seeds_dtype) {
  attributes.emplace("headrace_settings", settings);
  if (seeds.empty() || !node || graph::drawn_seeds({node}).empty()) return;
  attributes.emplace("headrace_seeds", Attribute(seeds, {std::ssize(seeds)}, seeds_dtype));
}

bool has_netcdf_fill(const graph::Node& node) {
  const auto description = graph::description_of(node);
  return description && !description->raw && description->stored &&
         description->stored->conventions == Conventions::netcdf;
}

}  // namespace headrace::io
