#include "core/geometry/view.hpp"

#include <numeric>

#include "support/common.hpp"

namespace headrace::test {
namespace {

/// A view of a random array, and the flat index that each of its elements should have.
struct Sample {
  explicit Sample(Dice& dice)
      : domain(dice.within(Shape(dice.between(0, 3), 12))),
        view(domain),
        shape(domain),
        flat(element_count(domain)) {
    std::iota(flat.begin(), flat.end(), 0);
    for (auto steps = dice.between(0, 5); steps > 0; --steps)
      dice.one_in(2) ? reshape(dice) : select(dice);
  }

  void reshape(Dice& dice) {
    auto left = element_count(shape);
    shape.clear();
    for (auto axes = dice.between(0, 3); axes > 0; --axes) {
      shape.push_back(std::gcd(left, dice.between(1, 24)));
      left /= shape.back();
    }
    shape.insert(shape.begin() + dice.between(0, std::ssize(shape)), left);
    view = view.reshape(shape);
  }

  void select(Dice& dice) {
    Selection selection;
    Shape inner;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (dice.one_in(6)) continue;  // Broadcast.
      const auto step = shape[axis] == 1 ? 0 : dice.between(1, 2) * (dice.one_in(3) ? -1 : 1);
      const auto span = (shape[axis] - 1) * std::abs(step);
      const auto start = dice.between(0, 2);
      const auto at = dice.one_in(4) ? 0 : std::ssize(inner);  // Transposed.
      selection.insert(selection.begin() + at,
                       {step < 0 ? start + span : start, step, step == 0 ? 0 : axis});
      inner.insert(inner.begin() + at, start + span + dice.between(1, 2));
    }
    for (auto& index : flat) {
      const auto outer = unravel(index, shape);
      Shape position;
      for (const auto& map : selection) position.push_back(map.start + map.step * outer[map.from]);
      index = dot(position, pitches(inner));
    }
    view = view.select(selection, inner);
    shape = inner;
  }

  Shape domain;
  View view;
  Shape shape;
  Shape flat;
};

/// Follows the parts element by element, adding `origin` to their starts.
void trace(const Part& part, const Shape& origin, const Shape& shape, Shape& packed) {
  Shape counts;
  for (const auto& run : part.runs) counts.push_back(run.count);
  for (std::int64_t i = 0; i < element_count(counts); ++i) {
    auto position = part.start;
    auto offset = part.offset;
    const auto steps = unravel(i, counts);
    for (std::size_t run = 0; run < steps.size(); ++run) {
      if (part.runs[run].step != 0)
        position[part.runs[run].axis] += steps[run] * part.runs[run].step;
      offset += steps[run] * part.runs[run].stride;
    }
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      position[axis] += origin[axis];
      REQUIRE((position[axis] >= 0 && position[axis] < shape[axis]));
    }
    REQUIRE(packed.at(offset) == -1);
    packed[offset] = dot(position, pitches(shape));
  }
}

TEST_CASE("a view's regions, split by chunk, hold exactly the elements of a box") {
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    const Sample sample(dice);
    const auto grid = Grid::regular(sample.domain, dice.within(sample.domain));
    const Box box = restrict_to(grid.cell(unravel(dice.between(0, grid.count() - 1), grid.cells())),
                                sample.view.varying());

    Shape wanted;
    const auto linear = sample.view.linear();
    for (std::int64_t i = 0; i < element_count(box.extent); ++i) {
      auto index = unravel(i, box.extent);
      std::ranges::transform(index, box.start, index.begin(), std::plus<>());
      wanted.push_back(sample.flat[dot(index, pitches(sample.domain))]);
      if (linear) REQUIRE(linear->offset + dot(index, linear->strides) == wanted.back());
    }

    const auto chunks = dice.within(sample.shape);
    Shape got(wanted.size(), -1);
    std::vector<Shape> seen;
    for_each_chunk(sample.view.region(box), chunks, [&](const ChunkParts& chunk) {
      REQUIRE(std::ranges::count(seen, chunk.origin) == 0);
      seen.push_back(chunk.origin);
      for (const auto& part : chunk.parts) {
        Shape inside(wanted.size(), -1);
        trace(part, Shape(chunks.size()), chunks, inside);
        trace(part, chunk.origin, sample.shape, got);
      }
    });
    REQUIRE(got == wanted);
  }
}

TEST_CASE("cuts follow chunks through a slice") {
  const auto cuts = View({10}).select({{5, 2, 0}}, {30}).chunk_cuts({8})[0];
  CHECK(Grid{{10}, {cuts}}.cells_in(Box::whole({10})) ==
        std::vector<Box>{{{0}, {2}}, {{2}, {4}}, {{6}, {4}}});
  const auto reversed = View({10}).select({{12, -1, 0}}, {30}).chunk_cuts({8})[0];
  CHECK(Grid{{10}, {reversed}}.cells_in(Box::whole({10})) ==
        std::vector<Box>{{{0}, {5}}, {{5}, {5}}});
}

TEST_CASE("cuts follow chunks through a reshape") {
  const auto periods = [](const Shape& outer, const Shape& inner, const Shape& chunks) {
    return Grid{outer, View(outer).reshape(inner).chunk_cuts(chunks)}.largest_cell();
  };
  CHECK(periods({65536, 8192}, {512, 1024, 1024}, {1, 1024, 1024}) == Shape{128, 8192});
  CHECK(periods({50, 2, 50, 2}, {100, 100}, {10, 20}) == Shape{5, 2, 10, 2});
  CHECK(periods({703, 53}, {19, 37, 53}, {4, 10, 16}) == Shape{148, 16});
}

TEST_CASE("a hull holds both progressions") {
  const auto both = hull({2, 4, 3}, {20, 1, 1});
  CHECK(Shape{both.start, both.step, both.count} == Shape{2, 2, 10});
}

}  // namespace
}  // namespace headrace::test
