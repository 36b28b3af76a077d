#include "io/formats/hdf5/labels/planned_dataset.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <headrace/inspect.hpp>

#include "core/errors.hpp"
#include "graph/inputs.hpp"
#include "io/commit/shard_folders.hpp"
#include "plan/lower/chunking.hpp"

namespace headrace::io::hdf5 {
namespace {

/// HDF5 keeps a chunk's stored size in 32 bits, and encoding may add to it.
constexpr std::int64_t most_chunk_bytes = 3072 * MiB;
/// Each takes two descriptors, and libhdf5 most of a MiB outside the budget.
constexpr int most_shards = 128;

/// These tie a dataset to the structure of its own file.
bool is_structural(std::string_view name) {
  constexpr std::array names{"CLASS", "NAME", "DIMENSION_LIST", "DIMENSION_LABELS",
                             "REFERENCE_LIST"};
  return name.starts_with("_Netcdf4") || std::ranges::count(names, name) != 0;
}

/// These name other datasets, or describe this one's extent or storage.
bool is_local(std::string_view name) {
  constexpr std::array names{"_ChunkSizes", "_nc3_strict",   "actual_range",  "ancillary_variables",
                             "axes",        "bounds",        "cell_measures", "climatology",
                             "coordinates", "formula_terms", "grid_mapping",  "target"};
  return name.starts_with("headrace_") || std::ranges::count(names, name) != 0;
}

Shape checked_chunks(Shape chunks, const graph::Node& node, std::string_view path) {
  if (chunks.size() != node.shape.size() ||
      std::ranges::any_of(chunks, [](auto length) { return length < 1 && length != -1; })) {
    fail<ProgramError>(
        "the chunks {} do not suit {}, of shape {}: each axis needs a length, or -1 for all of it",
        to_string(chunks), printable(path), to_string(node.shape));
  }
  for (std::size_t axis = 0; axis < chunks.size(); ++axis)
    chunks[axis] = chunks[axis] == -1 ? node.shape[axis] : std::min(chunks[axis], node.shape[axis]);
  if (byte_count(chunks, node.dtype) > most_chunk_bytes) {
    fail<ProgramError>("a chunk of {} would take {}, and may take at most {}", to_string(chunks),
                       format_bytes(byte_count(chunks, node.dtype)),
                       format_bytes(most_chunk_bytes));
  }
  return chunks;
}

void check_dims(const std::vector<std::string>& dims, const graph::Node& node,
                std::string_view path) {
  if (!dims.empty() && dims.size() != node.shape.size())
    fail<ProgramError>("{} has the shape {}, so it cannot have {} dimension name{}",
                       printable(path), to_string(node.shape), dims.size(),
                       dims.size() == 1 ? "" : "s");
  for (const auto& name : dims) {
    if (!name.empty() && (!is_dimension_name(name) || std::ranges::count(dims, name) > 1))
      fail<ProgramError>("'{}' cannot name {} of {}", printable(name),
                         is_dimension_name(name) ? "two dimensions" : "a dimension",
                         printable(path));
  }
}

/// Readers that follow CF compute with these.
bool must_be_numbers(std::string_view name) {
  constexpr std::array names{"_FillValue", "add_offset", "missing_value", "scale_factor",
                             "valid_max",  "valid_min",  "valid_range"};
  return std::ranges::count(names, name) != 0;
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

/// Whether it has the stored numbers of a variable in which netCDF's default marks what is missing.
bool has_netcdf_fill(const graph::Node& node) {
  const auto description = graph::description_of(node);
  return description && !description->raw && description->stored &&
         description->stored->conventions == Conventions::netcdf;
}

}  // namespace

std::string group_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

Attributes inherited_attributes(const graph::Node& node) {
  auto attributes =
      graph::description_of(node) ? Attributes(graph::attributes_of(node)) : Attributes();
  std::erase_if(attributes, [](const auto& entry) {
    return is_structural(entry.first) || is_local(entry.first);
  });
  return attributes;
}

PlannedDataset plan_result(const graph::NodePtr& node, std::string_view path,
                           const StorageOptions& options) {
  OutputDataset dataset{{normal_path(path), node->dtype, node->shape}};
  auto pipeline = FilterChain::for_output(options.compress, node->dtype);
  auto chunks =
      options.chunks.empty() ? Shape() : checked_chunks(options.chunks, *node, dataset.path);
  if ((!pipeline.filters().empty() || !chunks.empty()) && !node->shape.empty() &&
      element_count(node->shape) > 0) {
    dataset.pipeline = std::move(pipeline);
    dataset.chunks = chunks.empty() ? plan::natural_chunks(node) : std::move(chunks);
  }
  check_dims(options.dims, *node, dataset.path);
  for (const auto& coordinate : options.coords)
    check_coordinate(coordinate, options.dims, node->shape);
  if (options.shards < 0 || options.shards > most_shards)
    fail<ProgramError>("there can be 1 to {} shards, not {}", most_shards, options.shards);

  dataset.attributes = inherited_attributes(*node);
  dataset.has_netcdf_fill = has_netcdf_fill(*node);
  std::string inputs;
  for (const auto& input : graph::stored_inputs({node}))
    inputs += (inputs.empty() ? "" : "\n") + input->label;
  if (!inputs.empty()) dataset.attributes.emplace("headrace_inputs", inputs);
  dataset.attributes.emplace("headrace_version", std::string(version()));
  for (const auto& [name, attribute] : options.attrs)
    dataset.attributes.insert_or_assign(name, checked_attribute(name, attribute, node->dtype));
  return {std::move(dataset), node, options};
}

bool can_have_shards(const OutputDataset& dataset) {
  // netCDF cannot append to a virtual dataset.
  return dataset.role == Role::result && dataset.unlimited.none();
}

}  // namespace headrace::io::hdf5
