// Each output of a job bears a digest of all that decided it, which tells a later run whether it is
// up to date. As it is part of the output, the two can never disagree.
#pragma once

#include "eval.hpp"

namespace headrace::command {

/// Makes the request stamp its outputs, and lets it replace those that a job has stamped, unless it
/// reads one. Returns whether it has outputs, and all bear this stamp already.
bool stamp_outputs(EvalRequest& request, const std::string& program, Bindings bindings);

}  // namespace headrace::command
