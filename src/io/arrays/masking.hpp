#pragma once

#include <memory>

#include "io/arrays/base.hpp"

namespace headrace::io {

struct PackedRows {
  std::int64_t row = 1;          ///< How many elements one entry of the mask decides on.
  std::int64_t block = 1;        ///< How many entries of the mask there are to one of the counts.
  bool gives_positions = false;  ///< Whether it takes the mask itself, and lists where it is true.
};

/// Takes a flat array, and passes on to `packed`, which has this layout, only the rows where `mask`
/// is true. `counts` says how many are true before each block, so pieces may come in any order.
std::shared_ptr<Sink> masking_sink(std::shared_ptr<Sink> packed, const Layout& layout,
                                   PackedRows rows, Base mask, Base counts);

}  // namespace headrace::io
