#pragma once

#include "plan/rewrite/rewrites.hpp"

namespace headrace::plan {

/// Spares the window of an array with parts laid over it, where that can be done. A slice reads
/// only the parts that it meets, so mending each of many pixels from its neighbours does not wait
/// for those before it. A single part that a reshape would have stored becomes a choice.
Roots thin_overlays(const Roots& roots);

}  // namespace headrace::plan
