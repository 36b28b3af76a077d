#pragma once

#include "io/formats/transaction.hpp"

namespace headrace {

/// What an output of a copy stands for. Only one of numbers has a use for its array.
struct CopiedPart {
  enum class Kind : std::uint8_t { numbers, texts, group };

  Kind kind = Kind::numbers;
  io::TextArray texts{};
  bool is_level = false;  ///< Of an OME-Zarr image.
};

}  // namespace headrace
