// Headrace 0.1.0 gave some programs other results than later versions do, and let through some that
// those refuse. So what it stamped is up to date only if the program is none of those, or gives the
// same values today. That takes one reading of the inputs, whose outcome is noted in an extended
// attribute of the file, where the file system has those.
#pragma once

#include "jobs/stamp.hpp"

namespace headrace::jobs {

/// Whether all are known to hold, without any work.
bool are_proven(const std::vector<Stamped>& outputs);

/// Whether the program still gives these outputs. Throws what computing them would.
bool prove(const std::vector<Stamped>& outputs, const std::string& text, Bindings bindings,
           Engine& engine, const RunOptions& watch);
void note_proof(const std::vector<Stamped>& outputs);

}  // namespace headrace::jobs
