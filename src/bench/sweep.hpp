#pragma once

#include <headrace/bench.hpp>

namespace headrace::measure {

struct Contenders {
  Engine& cpu;
  Engine* gpu;  ///< Or null.
  Engine& automatic;
  double gpu_startup_seconds;
};

/// Runs `program`, a float64 number that it makes of `x`, on ever longer starts of `data`.
Sweep sweep(const std::string& program, const Array& data, const Contenders& engines,
            const std::stop_token& stop);

/// The first size from which on the GPU is ahead in spite of a handicap.
std::optional<std::int64_t> crossover(const std::vector<Sweep::Point>& points, double handicap);

}  // namespace headrace::measure
