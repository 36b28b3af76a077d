// All that one file is to get: its results, and the dimensions and coordinates that label them.
#pragma once

#include "graph/labels.hpp"
#include "io/formats/hdf5/write/existing.hpp"
#include "io/formats/hdf5/write/output_dataset.hpp"
#include "io/formats/results/attributes.hpp"
#include "io/formats/results/axes.hpp"
#include "io/formats/results/checks.hpp"

namespace headrace::io::hdf5 {

struct PlannedDataset {
  OutputDataset dataset;
  graph::NodePtr node{};  ///< Null unless it is computed.
  StorageOptions options{};
};

/// Checks the options, and settles the layout and the attributes. Throws ProgramError.
PlannedDataset plan_result(const graph::NodePtr& node, std::string_view path,
                           const StorageOptions& options);

PlannedDataset plan_texts(const TextArray& array, std::string_view path,
                          const StorageOptions& options);

/// The path of a dimension of this name and length, in the group of a result.
using DimensionFor = std::function<std::string(const std::string& name, std::int64_t length)>;

/// Adds the companions of a result that has its scales, unless the file has their like.
void add_companions(std::vector<PlannedDataset>& datasets, std::size_t result,
                    const std::filesystem::path& file, const ExistingFile* old, Model model,
                    graph::Compute compute, const DimensionFor& dimension_for);

/// Gives it types that the readers of such a file can open. Throws ProgramError if there are none.
void fit_to_model(PlannedDataset& planned, Model model);
void fit_to_model(OutputGroup& group, Model model);

/// Gives the results their scales and companions, and adds those that the file does not have yet.
/// `old` may be null, and has admitted the results. Returns warnings.
std::vector<std::string> add_scales(std::vector<PlannedDataset>& datasets,
                                    const std::filesystem::path& file, const ExistingFile* old,
                                    Model model, graph::Compute compute);

/// Its scales must be settled.
bool can_have_shards(const OutputDataset& dataset);

}  // namespace headrace::io::hdf5
