#pragma once

#include "job.hpp"

namespace headrace::command {

/// Returns the highest status of an item that failed, or 0. Throws what concerns them all.
int run_batch(const Job& job, RunRequest request);

}  // namespace headrace::command
