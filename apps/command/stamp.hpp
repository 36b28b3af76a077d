// Each output of a job, or of `eval --resume`, bears a digest of all that decided it, which tells a
// later run whether it is up to date. As it is part of the output, the two can never disagree.
#pragma once

#include "eval.hpp"

namespace headrace::command {

/// Unless it replaces an input, a job may replace what any job has stamped, and a resumed `eval`
/// what bears its very own stamp.
enum class Stamper : std::uint8_t { job, resumed_eval };

/// Makes the request stamp its outputs. Returns whether it has some, and all bear this stamp.
bool stamp_outputs(EvalRequest& request, const std::string& program, Bindings bindings,
                   Stamper stamper);

}  // namespace headrace::command
