#pragma once

#include <memory>

#include "io/arrays/base.hpp"

namespace headrace::io {

/// Along their last axis, `keys` are unsigned and sorted in stretches of `sorted`. Within each
/// `fan` of those, a chunk of this array has the keys that merging them would put there, stretch by
/// stretch. Any chunk can be read at any time, as its ends are found by searching.
std::shared_ptr<const Source> merged_runs(Layout layout, std::int64_t sorted, std::int64_t fan,
                                          Base keys);

}  // namespace headrace::io
