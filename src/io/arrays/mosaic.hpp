// An array that is pieced together from others: a virtual dataset, or files that are joined.
#pragma once

#include <array>
#include <memory>

#include "core/geometry/lattice.hpp"
#include "core/types/source.hpp"

namespace headrace::io {

/// The elements `there`, of the source, appear `here`. Both pick as many, and pair them in C order.
struct Patch {
  std::shared_ptr<const Source> source;  ///< Of the mosaic's dtype, or one that widens to it.
  Lattice here;
  Lattice there;
};

/// `layout` gives the dtype, shape, label and the start of the method. A later patch hides an
/// earlier one, and what none covers has the value in the first bytes of `fill`.
std::shared_ptr<const Source> make_mosaic(Layout layout, std::vector<Patch> patches,
                                          std::array<std::byte, 16> fill = {});

}  // namespace headrace::io
