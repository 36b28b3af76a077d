// Arrays of any size, reduced by the engine to as many values as a picture has room for.
#pragma once

#include <headrace/view.hpp>

#include "view/ruler.hpp"

namespace headrace::plotting {

constexpr std::size_t most_lines = 10;

struct Extent {
  int width = 0;
  int height = 0;
};

struct Line {
  struct Point {
    double share;  ///< Of the way across.
    double low;    ///< These two are NaN where there is no finite value.
    double high;
  };

  std::string name;
  std::vector<Point> points{};  ///< From left to right.
};

struct Overview {
  std::string title{};
  std::string units{};
  Ruler across{};
  std::optional<Ruler> down{};  ///< Lines have none.
  Extent extent{};              ///< Of the plot, in pixels.
  /// An image's pixels, row by row, or NaN where there is no finite value. For lines, all that
  /// their points have.
  std::vector<double> values{};
  std::vector<Line> lines{};
};

/// These throw ProgramError if there is nothing to draw.
struct Reducer {
  /// The pixels are square, unless that would make the picture a mere strip.
  Overview image_of(const Subject& subject) const;
  Overview lines_of(const std::vector<Subject>& subjects) const;

  Engine& engine;
  const RunOptions& watch;
  const ViewOptions& options;
  Extent room;
};

}  // namespace headrace::plotting
