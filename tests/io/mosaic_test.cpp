#include "io/arrays/mosaic.hpp"

#include <numeric>

#include "io/store/glob.hpp"
#include "support/common.hpp"
#include "support/fake_source.hpp"

namespace headrace::test {
namespace {

Lattice random_lattice(Dice& dice, const Shape& packed) {
  Lattice lattice;
  lattice.reserve(packed.size());
  for (const auto length : packed) {
    const auto block = dice.between(1, 3);
    lattice.push_back({dice.between(0, 3), block + dice.between(0, 2), block, length});
  }
  return lattice;
}

/// Where the lattice's elements are in an array of this shape, in C order.
Shape flat_indices(const Lattice& lattice, const Shape& shape) {
  const auto packed = packed_shape(lattice);
  Shape flat(element_count(packed));
  for (std::int64_t i = 0; i < std::ssize(flat); ++i) {
    auto position = unravel(i, packed);
    for (std::size_t axis = 0; axis < shape.size(); ++axis)
      position[axis] = lattice[axis].index_at(position[axis]);
    flat[i] = dot(position, pitches(shape));
  }
  return flat;
}

TEST_CASE("any view of random patches has the elements that pairing them one by one gives") {
  const Shape shape{24, 24};
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    INFO(seed);
    Dice dice(seed);
    Shape wanted(element_count(shape), 0);
    std::vector<io::Patch> patches(dice.between(1, 4));
    for (auto& [source, here, there] : patches) {
      const auto packed = dice.within({6, 6});
      here = random_lattice(dice, packed);
      there = random_lattice(dice, dice.one_in(2)   ? packed
                                   : dice.one_in(2) ? Shape{element_count(packed)}
                                                    : Shape{packed[1], 1, packed[0]});
      Shape extent(there.size());
      std::ranges::transform(there, extent.begin(), &Stripes::end);
      source = std::make_shared<FakeSource>(extent, dice.within(extent));
      const auto from = flat_indices(there, extent);
      const auto to = flat_indices(here, shape);
      for (std::size_t i = 0; i < to.size(); ++i) wanted[to[i]] = from[i];
    }
    const auto mosaic =
        wrap(graph::input(io::make_mosaic({.dtype = DType::int64, .shape = shape}, patches)));
    const Slice rows{.start = dice.between(0, 9), .step = dice.between(1, 4)};
    const Slice columns{.step = -dice.between(1, 3)};
    CHECK(mosaic(rows, columns).to_vector<std::int64_t>() ==
          borrow(wanted.data(), shape)(rows, columns).to_vector<std::int64_t>());
  }
}

TEST_CASE("natural order is a strict order in which numbers count as numbers") {
  const std::vector<std::string> names{"f",
                                       "f0",
                                       "f01",
                                       "f1",
                                       "f1_2",
                                       "f1_10",
                                       "f2",
                                       "f10",
                                       "f99999999999999999999",
                                       "f100000000000000000000",
                                       "g1"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    for (std::size_t j = 0; j < names.size(); ++j)
      CHECK(io::in_natural_order(names[i], names[j]) == (i < j));
  }
}

}  // namespace
}  // namespace headrace::test
