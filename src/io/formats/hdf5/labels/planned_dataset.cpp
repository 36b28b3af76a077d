#include "io/formats/hdf5/labels/planned_dataset.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "plan/lower/chunking.hpp"

namespace headrace::io::hdf5 {
namespace {

/// Each takes two descriptors, and libhdf5 most of a MiB outside the budget.
constexpr int most_shards = 128;

std::string dataset_name(std::string_view path) {
  if (path.empty()) throw ProgramError("an output to an HDF5 file needs the name of its dataset");
  auto normal = normal_path(path);
  if (normal.empty()) fail<ProgramError>("'{}' cannot be the name of a dataset", printable(path));
  return normal;
}

}  // namespace

PlannedDataset plan_texts(const TextArray& array, std::string_view path,
                          const StorageOptions& options) {
  PlannedDataset planned{{{.path = dataset_name(path), .shape = array.shape}}, nullptr, options};
  planned.dataset.texts = array.texts;
  planned.dataset.attributes = options.attrs;
  return planned;
}

PlannedDataset plan_result(const graph::NodePtr& node, std::string_view path,
                           const StorageOptions& options) {
  OutputDataset dataset{{dataset_name(path), node->dtype, node->shape}};
  auto pipeline = FilterChain::for_output(options.compress, node->dtype);
  auto chunks =
      options.chunks.empty() ? Shape() : checked_chunks(options.chunks, *node, dataset.path);
  if ((!pipeline.filters().empty() || !chunks.empty()) && !node->shape.empty() &&
      element_count(node->shape) > 0) {
    dataset.pipeline = std::move(pipeline);
    dataset.chunks = chunks.empty() ? plan::natural_chunks(node) : std::move(chunks);
  }
  check_labels(options, *node, dataset.path);
  for (std::size_t axis = 0; axis < options.dims.size() && dataset.bytes() > 0; ++axis)
    dataset.unlimited[axis] = std::ranges::count(options.unlimited, options.dims[axis]) != 0;
  if (dataset.unlimited.any() && dataset.chunks.empty())
    dataset.chunks = plan::natural_chunks(node);
  if (options.shards < 0 || options.shards > most_shards)
    fail<ProgramError>("there can be 1 to {} shards, not {}", most_shards, options.shards);

  dataset.attributes = result_attributes(node, options);
  dataset.has_netcdf_fill = has_netcdf_fill(*node);
  dataset.program = options.program;
  return {std::move(dataset), node, options};
}

bool can_have_shards(const OutputDataset& dataset) {
  // netCDF cannot append to a virtual dataset.
  return dataset.role == Role::result && dataset.unlimited.none();
}

}  // namespace headrace::io::hdf5
