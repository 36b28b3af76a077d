// Rewrites for tables that are too large to hold at once.
#pragma once

#include "plan/rewrite/rewrites.hpp"

namespace headrace::plan {

/// A large table that is indexed or searched has its indices partitioned, or is read at random.
Roots bound_lookups(const Roots& roots, const graph::Limits& limits);

/// Many groups are reduced in a few ranges, or partitioned. Throws ResourceError for too many.
Roots bound_groups(const Roots& roots, const graph::Limits& limits);

}  // namespace headrace::plan
