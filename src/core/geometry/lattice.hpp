// A lattice picks indices along each axis of an array, as a regular hyperslab of HDF5's does. What
// it picks, with the gaps closed, is its packed array.
//
// {start 1, stride 5, block 2, length 5} picks 1, 2, 6, 7 and 11, which are packed at 0 to 4.
#pragma once

#include "core/geometry/region.hpp"

namespace headrace {

/// Blocks of indices, `stride` apart. Invariant: 1 <= block <= stride, and 1 <= length.
struct Stripes {
  std::int64_t start = 0;
  std::int64_t stride = 1;
  std::int64_t block = 1;
  std::int64_t length = 1;  ///< How many indices there are in all.

  static Stripes solid(std::int64_t start, std::int64_t length) { return {start, 1, 1, length}; }

  std::int64_t index_at(std::int64_t packed) const {
    return start + packed / block * stride + packed % block;
  }
  /// How many indices lie below this one, were there no end to them.
  std::int64_t count_below(std::int64_t index) const {
    const auto past = std::max<std::int64_t>(0, index - start);
    return past / stride * block + std::min(past % stride, block);
  }
  std::int64_t end() const { return index_at(length - 1) + 1; }
  bool has_gaps() const { return end() - start > length; }
};

using Lattice = std::vector<Stripes>;

/// All of an array that is not empty.
Lattice solid_lattice(const Shape& shape);
Shape packed_shape(const Lattice& lattice);

/// Adds the elements of `part` that the lattice picks, as parts of its packed array.
void pack_part(const Part& part, const Lattice& lattice, std::vector<Part>& out);
/// The reverse: adds a part of the packed array, as parts of the array itself.
void unpack_part(const Part& part, const Lattice& lattice, std::vector<Part>& out);

}  // namespace headrace
