#pragma once

#include "api/backends.hpp"
#include "api/destinations.hpp"

namespace headrace {

/// Gives every rank the same plan: for the least that any has of each resource, and with the first
/// one's seeds. The request has no outputs yet. Throws ProgramError if their programs differ.
Placement place_together(exec::Team& team, Backends& backends, Destinations& destinations,
                         Backends::Request request);

}  // namespace headrace
