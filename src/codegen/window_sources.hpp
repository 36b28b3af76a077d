// The sources of the kernels that work on windows. They hold a filter's weights and shape, so that
// the compiler can unroll it; extents and addresses are arguments.
#pragma once

#include "codegen/source.hpp"
#include "functions/fft/fourier_kernel.hpp"
#include "functions/ndimage/stencil_kernel.hpp"
#include "functions/numpy/scan_kernel.hpp"
#include "functions/portable/portable.hpp"
#include "functions/selection/sort_kernel.hpp"

namespace headrace::codegen {

/// What comes before a kernel's own text: see window_kernel.inc.
Source window_source(std::size_t rank, std::vector<Source::Entry> entries);
/// A double, exactly, as source text.
std::string exact_text(double value);

/// How a stencil is computed follows from its window, and from the shared memory of a block. Its
/// entry is `run`.
struct StencilSource : Source {
  StencilSource(const fn::StencilKernel& kernel, const Variant& variant);

  std::string method;
  Shape patch;  ///< Empty if it reads straight from the window.
  std::int64_t shared_bytes = 0;
};

/// Its entry is `run`.
Source source_of(const fn::PortableKernel& kernel);
/// Its entries are `probe`, `link` and `run`.
Source source_of(const fn::ScanKernel& kernel);
/// The entries of these two are `gather` and `scatter`, between which a back end does the work.
Source source_of(const fn::SortKernel& kernel);
Source source_of(const fn::FourierKernel& kernel, bool is_widened);

}  // namespace headrace::codegen
