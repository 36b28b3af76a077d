// How long a plan takes, which decides between the CPU and a GPU. It leaves the disk out: that
// holds up both alike.
#pragma once

#include "plan/plan.hpp"

namespace headrace::plan {

/// A machine's speeds. The defaults are those of a server with a data-centre GPU on PCIe 4.
struct Rates {
  // In bytes a second, to and from the system's file cache.
  double thread_read = 3e9;
  double thread_write = 1.2e9;
  double file_write = 8e9;
  double upload = 24e9;
  double download = 24e9;

  // How many times as long these take as the planner's fixed figures for one core say.
  double codecs = 1;
  double arithmetic = 1;
  double gpu_arithmetic = 0.0005;

  double gpu_startup_seconds = 0.35;  ///< To open the GPU, and to close it again.
};

/// The planner's figure for all of a pass's arithmetic on one core, which the rates multiply.
double arithmetic_seconds(const Pass& pass);

/// How many times as long a GPU takes for a kernel's arithmetic as the planner's figure for a core.
double gpu_share(const Pass& pass, const Rates& rates = {});

/// What any plan for a GPU takes before its first pass and after its last.
double gpu_overhead_seconds(const Rates& rates);

/// With at most `cores` workers running at once.
double pass_seconds(const Plan& plan, const Pass& pass, const Rates& rates, int cores);
/// The same, from start to finish.
double estimated_seconds(const Plan& plan, const Rates& rates, int cores);

/// What comes on top of that, and hardly differs between plans or devices: opening files, starting
/// threads, and the system's clearing of fresh memory.
double overhead_seconds(const Plan& plan, int cores);

/// Of the arithmetic alone, on so many cores. No other plan for the same work takes much less.
double least_seconds(const Plan& plan, const Rates& rates, int cores);

}  // namespace headrace::plan
