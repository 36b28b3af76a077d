#pragma once

#include "engine/outputs/destinations.hpp"
#include "exec/trace.hpp"

namespace headrace {

/// Throws, before any work is done, unless a trace can go to `path`. It replaces only a trace.
void check_trace_path(const std::filesystem::path& path, const Destinations& destinations);

void save_trace(const exec::Trace& trace, const std::filesystem::path& path);

}  // namespace headrace
