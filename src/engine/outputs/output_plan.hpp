// All that one file is to get: its results, and the dimensions and coordinates that label them.
#pragma once

#include <headrace/engine.hpp>

#include "graph/labels.hpp"
#include "io/formats/hdf5/write/existing.hpp"
#include "io/formats/hdf5/write/output_dataset.hpp"

namespace headrace {

struct PlannedDataset {
  io::hdf5::OutputDataset dataset;
  graph::NodePtr node{};  ///< Null unless it is computed.
  SaveOptions options{};
};

/// Checks the options, and settles the layout and the attributes. Throws ProgramError.
PlannedDataset plan_result(const graph::NodePtr& node, std::string_view path,
                           const SaveOptions& options);

/// What of an array's attributes still holds in another file.
Attributes inherited_attributes(const graph::Node& node);

// The coordinates of `SaveOptions`.
bool labels_an_axis(const Coordinate& coordinate);
/// Null unless it holds strings.
Texts texts_of(const Coordinate& coordinate);
/// Throws ProgramError unless it suits an output with these axes.
void check_coordinate(const Coordinate& coordinate, const std::vector<std::string>& dims,
                      const Shape& shape);
/// Adds those that label no axis as results, unless the file has their like.
void add_auxiliaries(std::vector<PlannedDataset>& datasets, const std::filesystem::path& file,
                     const io::hdf5::ExistingFile* old);

/// Whether two stored arrays of one shape mean the same.
bool same_values(const graph::NodePtr& a, const graph::NodePtr& b);
/// With its last slash.
std::string group_of(const std::string& path);

/// Gives it types that the readers of such a file can open. Throws ProgramError if there are none.
void fit_to_model(PlannedDataset& planned, io::hdf5::Model model);

/// Gives the results their scales, and adds those that the file does not have yet. `old` may be
/// null, and has admitted the results. Returns warnings.
std::vector<std::string> add_scales(std::vector<PlannedDataset>& datasets,
                                    const std::filesystem::path& file,
                                    const io::hdf5::ExistingFile* old, io::hdf5::Model model);

/// Its scales must be settled.
bool can_have_shards(const io::hdf5::OutputDataset& dataset);
/// Gives it these, which may be none, and a folder for them.
void set_shards(io::hdf5::OutputDataset& dataset, std::vector<Box> shards,
                const std::filesystem::path& file);

/// Whether netCDF and HDF5 both take this as the name of a dimension.
bool is_dimension_name(std::string_view name);

/// The inputs from files that these need, each once.
std::vector<StoredPtr> stored_inputs(const std::vector<graph::NodePtr>& roots);

}  // namespace headrace
