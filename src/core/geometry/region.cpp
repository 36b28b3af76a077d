#include "core/geometry/region.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace headrace {
namespace {

/// Cuts a run that starts at `position` into stretches that stay between two multiples of
/// `period`, given that other runs add up to `inner`. A step that straddles a multiple is a
/// stretch by itself. Calls `visit(first step, steps)`.
template <class Visit>
void for_each_stretch(const Run& run, std::int64_t position, std::int64_t inner,
                      std::int64_t period, Visit visit) {
  for (std::int64_t done = 0; done < run.count;) {
    const auto room = period - 1 - (position + done * run.step) % period - inner;
    const auto count = std::min(run.count - done, room < 0 ? 1 : room / run.step + 1);
    visit(done, count);
    done += count;
  }
}

/// Turns loops over flat indices into parts of an array of a given shape.
class Unraveller {
 public:
  Unraveller(const Shape& shape, std::vector<Part>& out)
      : shape_(shape), pitches_(pitches(shape)), out_(out) {}

  void add(std::int64_t flat, std::int64_t offset, const std::vector<Stride>& loops) {
    Part part{unravel(flat, shape_), offset, {}};
    for (const auto& loop : loops) {
      std::size_t axis = 0;
      while (loop.from % pitches_[axis] != 0) ++axis;
      part.runs.push_back({loop.count, axis, loop.from / pitches_[axis], loop.to});
    }
    for (auto axis = shape_.size(); axis-- > 1;) {
      const auto extent = reach(part.runs, axis);
      if (part.start[axis] + extent.span >= shape_[axis]) return split(flat, loops, part, extent);
    }
    out_.push_back(std::move(part));
  }

 private:
  /// Splits the loop that carries the part past the end of an axis.
  void split(std::int64_t flat, std::vector<Stride> loops, const Part& part, Reach extent) {
    const Run run = part.runs[extent.widest];
    const Stride loop = loops[extent.widest];
    const auto add_stretch = [&](std::int64_t first, std::int64_t count) {
      loops[extent.widest].count = count;
      add(flat + first * loop.from, part.offset + first * loop.to, loops);
    };
    // After `cycle` steps the loop has moved by whole rows, which is a loop along an outer axis.
    const auto length = shape_[run.axis];
    const auto cycle = length / std::gcd(run.step, length);
    if (run.count < 2 * cycle) {
      const auto inner = extent.span - (run.count - 1) * run.step;
      return for_each_stretch(run, part.start[run.axis], inner, length, add_stretch);
    }
    if (const auto rest = run.count % cycle; rest > 0) add_stretch(run.count - rest, rest);
    loops.push_back({run.count / cycle, loop.from * cycle, loop.to * cycle});
    add_stretch(0, cycle);
  }

  const Shape& shape_;
  Shape pitches_;
  std::vector<Part>& out_;
};

/// Calls `visit(origin, part)` with pieces of `part` that each lie in one chunk.
template <class Visit>
void split_by_chunk(const Part& part, const Shape& chunks, const Visit& visit) {
  for (std::size_t axis = 0; axis < chunks.size(); ++axis) {
    const auto extent = reach(part.runs, axis);
    if (part.start[axis] % chunks[axis] + extent.span < chunks[axis]) continue;
    const Run run = part.runs[extent.widest];
    const auto inner = extent.span - (run.count - 1) * run.step;
    Part stretch = part;
    return for_each_stretch(run, part.start[axis], inner, chunks[axis],
                            [&](auto first, auto count) {
                              stretch.start[axis] = part.start[axis] + first * run.step;
                              stretch.offset = part.offset + first * run.stride;
                              stretch.runs[extent.widest].count = count;
                              split_by_chunk(stretch, chunks, visit);
                            });
  }
  Part inside = part;
  Shape origin = part.start;
  for (std::size_t axis = 0; axis < chunks.size(); ++axis) {
    inside.start[axis] %= chunks[axis];
    origin[axis] -= inside.start[axis];
  }
  visit(std::move(origin), std::move(inside));
}

}  // namespace

Reach reach(const std::vector<Run>& runs, std::size_t axis) {
  Reach result;
  std::int64_t longest = 0;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    if (runs[i].axis != axis || runs[i].count == 1) continue;
    result.span += (runs[i].count - 1) * runs[i].step;
    if (runs[i].step > longest) {
      longest = runs[i].step;
      result.widest = i;
    }
  }
  return result;
}

std::int64_t element_count(const Part& part) {
  std::int64_t count = 1;
  for (const auto& run : part.runs) count *= run.count;
  return count;
}

Part dense_part(const Box& box) {
  Part part{box.start, 0, {}};
  const auto strides = pitches(box.extent);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (box.extent[axis] > 1) part.runs.push_back({box.extent[axis], axis, 1, strides[axis]});
  }
  return part;
}

std::vector<Stride> loops_of(const Part& part, const Shape& pitches) {
  std::vector<Stride> loops;
  for (const auto& run : part.runs) {
    if (run.count > 1)
      loops.push_back({run.count, run.step == 0 ? 0 : run.step * pitches[run.axis], run.stride});
  }
  return simplify(std::move(loops));
}

void reshape_part(const Part& part, const Shape& from, const Shape& to, std::vector<Part>& out) {
  if (to.empty()) return out.push_back({{}, part.offset, part.runs});
  const auto from_pitches = pitches(from);
  Unraveller(to, out).add(dot(part.start, from_pitches), part.offset, loops_of(part, from_pitches));
}

void for_each_chunk(const Region& region, const Shape& chunks,
                    const std::function<void(const ChunkParts&)>& visit) {
  // A plain box meets each chunk once, so its chunks need not be collected first.
  AxisSet used;
  const auto alone_on_its_axis = [&](const Run& run) {
    if (run.step == 0 || run.count == 1) return true;
    const bool first = !used[run.axis];
    used.set(run.axis);
    return first;
  };
  if (region.parts.size() == 1 && std::ranges::all_of(region.parts[0].runs, alone_on_its_axis)) {
    ChunkParts one{{}, std::vector<Part>(1)};
    return split_by_chunk(region.parts[0], chunks, [&](Shape origin, Part part) {
      one.origin = std::move(origin);
      one.parts[0] = std::move(part);
      visit(one);
    });
  }
  std::map<Shape, std::vector<Part>> by_chunk;
  for (const auto& whole : region.parts) {
    split_by_chunk(whole, chunks, [&](Shape origin, Part part) {
      by_chunk[std::move(origin)].push_back(std::move(part));
    });
  }
  for (auto& [origin, parts] : by_chunk) visit({origin, std::move(parts)});
}

}  // namespace headrace
