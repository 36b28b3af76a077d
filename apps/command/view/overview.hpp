// An array of any size, reduced by the engine to as many values as a picture has room for.
#pragma once

#include <headrace/engine.hpp>

namespace headrace::command {

struct Extent {
  int width = 0;
  int height = 0;
};

/// What the ticks along an axis count: its coordinate, if that is evenly spaced, or else indices.
struct Ruler {
  std::string label;
  std::int64_t length = 0;
  std::int64_t step = 1;  ///< The elements in one value of the overview.
  double first = 0;       ///< At the first element, and at the last.
  double last = 0;
  bool counts_indices = true;

  std::int64_t cells() const { return (length + step - 1) / step; }
  /// The value that lies a share of the way along, from 0 to under 1.
  std::int64_t cell_at(double share) const {
    return static_cast<std::int64_t>(share * static_cast<double>(length)) / step;
  }
  /// How far along a tick lies.
  double share_of(double tick) const;
};

struct Overview {
  std::string title;
  std::string units;
  Ruler across;
  std::optional<Ruler> down;  ///< A line has none.
  Extent extent;              ///< Of the picture, which has at least one pixel for each value.
  /// The means of an image, row by row; or for a line the least values, and then the greatest. NaN
  /// where there is no finite one.
  std::vector<double> values;
};

struct OverviewOptions {
  std::string title;
  Extent room;
  bool only_positive = false;  ///< Whether other numbers count as missing.
};

/// The pixels are square, unless that would make the picture a mere strip. Throws ProgramError if
/// there is nothing to draw.
Overview overview_of(Array array, const OverviewOptions& options, Engine& engine,
                     const RunOptions& watch);

}  // namespace headrace::command
