// Cuts a time axis into periods, which are named as pandas names them.
#pragma once

#include "core/cf/time_scale.hpp"

namespace headrace::fn {

struct Periods {
  std::vector<std::int64_t> labels;  ///< For each time, the number of its period, or -1.
  std::vector<Moment> times;         ///< Of each period: its start, or else its last day.
  std::vector<Moment> edges{};       ///< Where each starts, and where the last ends.
};

/// `frequency` is such as "6h", "MS" or "QS-DEC". Throws ProgramError.
Periods periods_of(const std::vector<std::optional<Moment>>& times, std::string_view frequency,
                   const TimeScale& scale);

}  // namespace headrace::fn
