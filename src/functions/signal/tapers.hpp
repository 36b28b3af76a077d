// SciPy's windows, which are called tapers here since the planner has windows too. All throw
// ProgramError.
#pragma once

#include "functions/registry/value.hpp"

namespace headrace::fn {

/// A name, a name with its parameter, or the beta of a Kaiser window.
Taper to_taper(const Value& value);
/// Whether it is one of the first two, and so no list of weights.
bool names_a_taper(const Value& value);

/// `x` runs from -1 to 1, over twice `half` samples.
double taper_at(const Taper& taper, double x, double half);

/// For a transform: the symmetric window of one more point, without its last.
std::vector<double> periodic_taper(const Taper& taper, std::int64_t length);
/// Of any length, as it takes no memory.
NodePtr get_window(const Taper& taper, std::int64_t length, bool is_periodic);

}  // namespace headrace::fn
