// Rewrites for tables that are too large to hold at once.
#pragma once

#include "plan/rewrite/rewrites.hpp"

namespace headrace::plan {

/// A large table that is indexed or searched is held part by part, or read at random.
Roots bound_lookups(const Roots& roots, const graph::Limits& limits);

/// Many groups are reduced in several ranges. Throws ResourceError if that takes too many.
Roots bound_groups(const Roots& roots, const graph::Limits& limits);

}  // namespace headrace::plan
