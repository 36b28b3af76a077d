// A region says which elements of an array go where in a dense buffer. It is a list of parts, each
// a strided box, because a box seen through a reshape is in general several.
//
// Rows 2 and 4, columns 0 to 9, packed into 20 elements, are the part
//   start {2, 0}, offset 0, runs {count 2, axis 0, step 2, stride 10}, {10, 1, 1, 1}.
//
// Nothing here does I/O.
#pragma once

#include <functional>
#include <vector>

#include "core/geometry/copy.hpp"
#include "core/geometry/shape.hpp"

namespace headrace {

/// `count` elements, `step` apart along `axis` of the array and `stride` apart in the buffer.
/// The step is never negative; a step of 0 repeats one element. Several runs may share an axis.
struct Run {
  std::int64_t count = 1;
  std::size_t axis = 0;
  std::int64_t step = 0;
  std::int64_t stride = 0;

  auto operator<=>(const Run&) const = default;
};

struct Part {
  Shape start;
  std::int64_t offset = 0;  ///< Where the element at `start` goes in the buffer.
  std::vector<Run> runs;

  auto operator<=>(const Part&) const = default;
};

struct Region {
  std::vector<Part> parts;
  std::int64_t count = 0;  ///< Of all parts. No two of their elements share a place in the buffer.

  auto operator<=>(const Region&) const = default;
};

/// How far a part reaches along one axis, and which of its runs takes the longest steps there.
struct Reach {
  std::int64_t span = 0;
  std::size_t widest = 0;
};

Reach reach(const std::vector<Run>& runs, std::size_t axis);

std::int64_t element_count(const Part& part);

/// The box, packed in C order.
Part dense_part(const Box& box);

/// The part as a copy from an array whose axes have these pitches, starting at its first element.
std::vector<Stride> loops_of(const Part& part, const Shape& pitches);

/// The same elements of an array of shape `from`, as parts of its reshape to `to`.
void reshape_part(const Part& part, const Shape& from, const Shape& to, std::vector<Part>& out);

/// What a region needs of one chunk, with starts relative to the chunk's own.
struct ChunkParts {
  Shape origin;
  std::vector<Part> parts;
};

/// Visits each chunk that the region touches, once.
void for_each_chunk(const Region& region, const Shape& chunks,
                    const std::function<void(const ChunkParts&)>& visit);

}  // namespace headrace
