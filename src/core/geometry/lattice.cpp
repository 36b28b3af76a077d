#include "core/geometry/lattice.hpp"

#include <algorithm>
#include <numeric>

namespace headrace {
namespace {

class Packer {
 public:
  Packer(const Lattice& lattice, std::vector<Part>& out) : lattice_(lattice), out_(out) {}

  /// The axes before `axis` are packed already.
  void add(Part part, std::size_t axis) {
    if (axis == lattice_.size()) return out_.push_back(std::move(part));
    const auto& stripes = lattice_[axis];
    const auto [span, widest] = reach(part.runs, axis);
    const auto block = block_from(stripes, part.start[axis]);
    if (block.first >= block.second || part.start[axis] + span < block.first) return;
    if (part.start[axis] >= block.first && part.start[axis] + span < block.second) {
      part.start[axis] = stripes.count_below(part.start[axis]);
      return add(std::move(part), axis + 1);
    }
    const Run run = part.runs[widest];
    const auto inner = span - (run.count - 1) * run.step;
    for (std::int64_t done = 0; done < run.count;) {
      const auto at = part.start[axis] + done * run.step;
      const auto [first, end] = block_from(stripes, at);
      if (first >= end) return;
      if (at + inner < first) {
        done += ceil_div(first - at - inner, run.step);
        continue;
      }
      Part stretch = part;
      stretch.start[axis] = at;
      stretch.offset += done * run.stride;
      auto& count = stretch.runs[widest].count = run.count - done;
      if (inner == 0 && stripes.block == 1 && stripes.has_gaps())
        return add_meetings(std::move(stretch), axis, widest);
      count = at < first || at + inner >= end
                  ? 1
                  : std::min(count, (end - 1 - at - inner) / run.step + 1);
      done += count;
      add(std::move(stretch), axis);
    }
  }

 private:
  /// The first block that ends after `index`. It is empty if there is none.
  static std::pair<std::int64_t, std::int64_t> block_from(const Stripes& stripes,
                                                          std::int64_t index) {
    if (index >= stripes.end()) return {0, 0};
    if (!stripes.has_gaps()) return {stripes.start, stripes.end()};
    const auto first = stripes.start + stripes.count_below(index) / stripes.block * stripes.stride;
    return {first, std::min(first + stripes.block, stripes.end())};
  }

  /// A run that starts on one of single, evenly spaced indices meets them again at even intervals.
  void add_meetings(Part part, std::size_t axis, std::size_t which) {
    const auto& stripes = lattice_[axis];
    auto& run = part.runs[which];
    const auto common = std::gcd(run.step, stripes.stride);
    const auto cycle = stripes.stride / common;
    part.start[axis] = stripes.count_below(part.start[axis]);
    run.step /= common;
    run.count =
        std::min(ceil_div(run.count, cycle), ceil_div(stripes.length - part.start[axis], run.step));
    if (run.count > 1) run.stride *= cycle;
    add(std::move(part), axis + 1);
  }

  const Lattice& lattice_;
  std::vector<Part>& out_;
};

}  // namespace

Lattice solid_lattice(const Shape& shape) {
  Lattice lattice;
  for (const auto extent : shape) lattice.push_back(Stripes::solid(0, extent));
  return lattice;
}

Shape packed_shape(const Lattice& lattice) {
  Shape shape;
  for (const auto& stripes : lattice) shape.push_back(stripes.length);
  return shape;
}

void pack_part(const Part& part, const Lattice& lattice, std::vector<Part>& out) {
  Packer(lattice, out).add(part, 0);
}

void unpack_part(const Part& part, const Lattice& lattice, std::vector<Part>& out) {
  // Within each of these cells, indices are evenly spaced.
  Shape cells;
  for (const auto& stripes : lattice)
    cells.push_back(stripes.block > 1 && stripes.has_gaps() ? stripes.block : stripes.length);
  for_each_chunk({{part}}, cells, [&](const ChunkParts& cell) {
    for (Part inside : cell.parts) {
      for (std::size_t axis = 0; axis < cells.size(); ++axis)
        inside.start[axis] = lattice[axis].index_at(cell.origin[axis] + inside.start[axis]);
      for (auto& run : inside.runs) {
        if (run.step != 0 && run.count > 1 && lattice[run.axis].block == 1)
          run.step *= lattice[run.axis].stride;
      }
      out.push_back(std::move(inside));
    }
  });
}

}  // namespace headrace
