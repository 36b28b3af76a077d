// Weights for regridding as ESMF and xESMF store them, and as CDO and SCRIP do.
#pragma once

#include "functions/climate/kernels.hpp"
#include "functions/evaluator.hpp"

namespace headrace::fn {

/// Each of these is empty if the file does not say.
struct StoredGrid {
  Shape shape{};
  std::vector<double> lat{};  ///< Of each cell, in degrees.
  std::vector<double> lon{};

  /// The latitudes of its rows and the longitudes of its columns. Empty unless it has such.
  std::pair<std::vector<double>, std::vector<double>> as_axes() const;
};

struct WeightsFile {
  /// For each cell of the target. Throws ProgramError if the grids have too few cells.
  WeightLists lists(std::int64_t source_cells, std::int64_t target_cells) const;

  StoredGrid source{};
  StoredGrid target{};
  Shape from{};  ///< For each weight, a cell of each grid, counted from 1.
  Shape to{};
  std::vector<double> weights{};
};

/// Given an input that is the file's matrix. Throws ProgramError or InputError.
WeightsFile read_weights(const NodePtr& matrix, Evaluator& evaluator);

}  // namespace headrace::fn
