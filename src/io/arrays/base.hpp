#pragma once

#include <functional>

#include "core/geometry/view.hpp"
#include "core/types/source.hpp"

namespace headrace::io {

/// An array that another is read or written through: a view of a source that may not be open yet.
struct Base {
  std::function<const Source&()> source;
  View view;

  /// These return how many stored bytes they read.
  std::int64_t read(const Box& box, void* to, std::span<std::byte> spare) const {
    return read(dense_part(box), to, spare);
  }
  std::int64_t read(const Part& part, void* to, std::span<std::byte> spare) const {
    Region region{{}, element_count(part)};
    view.map(part, region.parts);
    return source().read(region, static_cast<std::byte*>(to), spare, Route::cached);
  }
};

}  // namespace headrace::io
