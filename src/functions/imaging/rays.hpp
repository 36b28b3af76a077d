// The operators of parallel-beam tomography, in single precision: see rays.inc.
#pragma once

#include "functions/builders.hpp"

namespace headrace::fn {

struct Geometry {
  std::vector<double> angles;
  std::int64_t size = 0;  ///< Of a slice.
  double center = 0;      ///< The column of the axis.
};

/// Of filtered projections that are periodic, with a length that is a power of two.
NodePtr back_project(const NodePtr& filtered, const Geometry& geometry);
/// The same from each projection's Fourier coefficients about the axis, from frequency 0 up to just
/// below one cycle for each pixel. The length of those is at least twice a slice's.
NodePtr back_project_spectra(const NodePtr& spectra, const Geometry& geometry);
NodePtr project(const NodePtr& volume, const Geometry& geometry);

}  // namespace headrace::fn
