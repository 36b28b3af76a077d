// A loop such as y = y * blur(x / blur(y)) hands an array from one round of kernels to the next. A
// pass that takes several rounds moves that array less often, but has a wider halo.
#pragma once

#include "plan/lower/lower.hpp"

namespace headrace::plan {

/// Has what is handed on stored after so many rounds each, and read from one window in between, as
/// are the inputs that every round reads. False, with nothing chosen, unless there are several
/// rounds, and more than half that many.
bool cut_rounds(const std::vector<Output>& outputs, int rounds, StorageChoices& choices);

}  // namespace headrace::plan
