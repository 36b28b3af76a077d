#include "functions/imaging/reach.hpp"

#include <cmath>
#include <mutex>

#include "core/errors.hpp"
#include "core/geometry/grid.hpp"
#include "functions/imaging/blocks.hpp"

namespace headrace::fn {
namespace {

/// Of the tables below, which no budget counts.
constexpr std::int64_t most_reach_cells = 1 << 14;

void require_tame(const std::vector<double>& numbers) {
  if (!std::ranges::all_of(numbers, [](double number) { return std::abs(number) <= 1e9; }))
    fail<ProgramError>("the matrix and the offset must be finite, and at most 1e9");
}

/// Bounds on each entry of the matrices of a group of frames. The factors are for the last axes.
class MatrixReach final : public Reach {
 public:
  MatrixReach(std::vector<Bounds> entries, std::size_t rows, std::size_t columns,
              std::int64_t group, Shape output)
      : entries_(std::move(entries)),
        each_(rows * columns),
        columns_(columns),
        group_(group),
        output_(std::move(output)),
        overall_(merged(0, entries_.size() / each_)) {}

  Bounds of(std::size_t coordinate, const Box& box) const override {
    const auto all = merged(box.start[0] / group_, ceil_div(box.start[0] + box.extent[0], group_));
    const auto* row = &all[coordinate * columns_];
    Bounds sum = row[columns_ - 1];
    for (std::size_t j = 0; j + 1 < columns_; ++j) {
      const auto first = static_cast<double>(box.start[axis_of(j)]);
      const auto last = first + static_cast<double>(box.extent[axis_of(j)] - 1);
      sum.low += std::min(row[j].low * first, row[j].low * last);
      sum.high += std::max(row[j].high * first, row[j].high * last);
    }
    return sum;
  }

  double span(std::size_t coordinate, const Shape& extent) const override {
    const auto* row = &overall_[coordinate * columns_];
    const bool mixes = extent[0] > 1 || group_ > 1;
    double sum = mixes ? row[columns_ - 1].high - row[columns_ - 1].low : 0;
    for (std::size_t j = 0; j + 1 < columns_; ++j) {
      sum += std::max(-row[j].low, row[j].high) * static_cast<double>(extent[axis_of(j)] - 1);
      if (mixes) sum += (row[j].high - row[j].low) * static_cast<double>(output_[axis_of(j)]);
    }
    return sum;
  }

 private:
  std::size_t axis_of(std::size_t column) const { return output_.size() + 1 + column - columns_; }

  std::vector<Bounds> merged(std::size_t first, std::size_t end) const {
    std::vector<Bounds> all(each_);
    for (auto i = first * each_; i < end * each_; ++i)
      all[i % each_] = i < (first + 1) * each_ ? entries_[i] : hull(all[i % each_], entries_[i]);
    return all;
  }

  std::vector<Bounds> entries_;
  std::size_t each_;
  std::size_t columns_;
  std::int64_t group_;
  Shape output_;
  std::vector<Bounds> overall_;
};

class CellReach final : public Reach {
 public:
  CellReach(std::vector<Bounds> bounds, Shape cell, Shape cells)
      : bounds_(std::move(bounds)), cell_(std::move(cell)), cells_(std::move(cells)) {}

  Bounds of(std::size_t coordinate, const Box& box) const override {
    Box cells = box;
    for (std::size_t axis = 0; axis < cell_.size(); ++axis) {
      cells.start[axis] = box.start[axis] / cell_[axis];
      cells.extent[axis] =
          ceil_div(box.start[axis] + box.extent[axis], cell_[axis]) - cells.start[axis];
    }
    const auto steps = pitches(cells_);
    const auto* first = &bounds_[coordinate * element_count(cells_) + dot(cells.start, steps)];
    Bounds all = *first;
    for (Shape at(cell_.size()); advance(at, cells.extent, at.size());)
      all = hull(all, first[dot(at, steps)]);
    return all;
  }

  double span(std::size_t coordinate, const Shape& extent) const override {
    Shape touched;
    for (std::size_t axis = 0; axis < cell_.size(); ++axis)
      touched.push_back(std::min(cells_[axis], ceil_div(extent[axis] - 1, cell_[axis]) + 1));
    const std::scoped_lock lock(mutex_);
    const auto [known, is_new] = spans_.try_emplace({coordinate, touched});
    return is_new ? known->second = widest(coordinate, touched) : known->second;
  }

 private:
  /// Makes each cell stand for those after it too, twice as many with each step.
  double widest(std::size_t coordinate, const Shape& touched) const {
    const auto count = element_count(cells_);
    const auto part = std::span(bounds_).subspan(coordinate * count, count);
    std::vector<Bounds> all(part.begin(), part.end());
    const auto steps = pitches(cells_);
    for (std::size_t axis = 0; axis < cells_.size(); ++axis) {
      for (std::int64_t covered = 1; covered < touched[axis]; covered *= 2) {
        const auto further = std::min(covered, touched[axis] - covered);
        for (std::int64_t i = 0; i < count; ++i) {
          if (i / steps[axis] % cells_[axis] + further < cells_[axis])
            all[i] = hull(all[i], all[i + further * steps[axis]]);
        }
      }
    }
    double most = 0;
    for (const auto& each : all) most = std::max(most, each.high - each.low);
    return most;
  }

  std::vector<Bounds> bounds_;
  Shape cell_;
  Shape cells_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<std::size_t, Shape>, double> spans_;
};

/// In one run.
std::vector<double> both(const NodePtr& low, const NodePtr& high, Evaluator& evaluator) {
  return evaluator.reals(concatenate({low, high}, 0, DType::float64), "the bounds of a warp");
}

std::vector<Bounds> paired(const std::vector<double>& ends) {
  std::vector<Bounds> all(ends.size() / 2);
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = {ends[i], ends[all.size() + i]};
  return all;
}

}  // namespace

ReachPtr reach_of_matrix(const std::vector<std::vector<double>>& rows, const Shape& output) {
  std::vector<Bounds> entries;
  for (const auto& row : rows) {
    require_tame(row);
    for (const auto entry : row) entries.push_back({entry, entry});
  }
  return std::make_shared<MatrixReach>(entries, rows.size(), output.size() + 1, output[0], output);
}

ReachPtr reach_of_frames(const NodePtr& matrices, const Shape& output, Evaluator& evaluator) {
  const Shape group{ceil_div(output[0], most_reach_cells), 1, 1};
  const auto ends =
      both(reduce_blocks("min", matrices, group), reduce_blocks("max", matrices, group), evaluator);
  require_tame(ends);
  return std::make_shared<MatrixReach>(paired(ends), matrices->shape[1], matrices->shape[2],
                                       group[0], output);
}

ReachPtr reach_of_coordinates(const NodePtr& coordinates, Evaluator& evaluator) {
  const Shape output(coordinates->shape.begin() + 1, coordinates->shape.end());
  Shape cell = output;
  while (element_count(cell) >
         std::max<std::int64_t>(4096, 4 * element_count(output) / most_reach_cells)) {
    auto& longest = *std::ranges::max_element(cell);
    longest = ceil_div(longest, 2);
  }
  Shape block = cell;
  block.insert(block.begin(), 1);
  // A coordinate that is NaN needs nothing, and an infinite one no more than a very large one.
  const auto bounded = within(cast(coordinates, DType::float64), -0x1p50, 0x1p50);
  const auto ends =
      both(reduce_blocks("min", where(is_nan(bounded), 0x1p50, bounded), block),
           reduce_blocks("max", where(is_nan(bounded), -0x1p50, bounded), block), evaluator);
  return std::make_shared<CellReach>(paired(ends), cell, Grid::regular(output, cell).cells());
}

}  // namespace headrace::fn
