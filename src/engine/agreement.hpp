#pragma once

#include "engine/outputs/destinations.hpp"
#include "engine/placement.hpp"

namespace headrace {

/// Gives every rank the same plan: for the least that any has of each resource, and with the first
/// one's seeds. The request has no outputs yet. Throws ProgramError if their programs differ.
Placement place_together(exec::Communicator& communicator, Devices& devices,
                         Destinations& destinations, Devices::Request request);

}  // namespace headrace
