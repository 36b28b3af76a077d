#include <mutex>
#include <numeric>

#include "core/errors.hpp"
#include "core/geometry/grid.hpp"
#include "functions/imaging/components.hpp"
#include "functions/paged.hpp"
#include "functions/portable/portable.hpp"
#include "functions/selection/order.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace headrace::ops::portable::labelling {
#include "functions/imaging/label.inc"
constexpr std::string_view text =
#include "generated/label.inc.text"
    ;
}  // namespace headrace::ops::portable::labelling
// NOLINTEND(modernize-avoid-c-arrays)

namespace headrace::fn {
namespace {

namespace labelling = ops::portable::labelling;

/// A cell's labels then stay in a core's cache.
constexpr std::int64_t most_cell_elements = 1 << 18;
/// Enough for a cell of smooth objects. Where some need more, the first pass is made again.
constexpr std::int64_t usual_record_words = 2048;
/// From so many cells, two are counted beforehand, to see whether the mask is crowded all over.
constexpr std::int64_t least_sampled_cells = 32;
/// What a plan alone takes the count to be, if the mask could hold that many.
constexpr std::int64_t guessed_components = 1 << 16;

Shape cell_for(const Shape& shape) {
  Shape cell(shape.size(), 1);
  cell.back() = std::min<std::int64_t>(shape.back(), 256);
  for (bool grew = true; grew;) {
    grew = false;
    for (auto axis = shape.size() - 1; axis-- > 0;) {
      if (cell[axis] == shape[axis] || 2 * element_count(cell) > most_cell_elements) continue;
      cell[axis] = std::min(2 * cell[axis], shape[axis]);
      grew = true;
    }
  }
  while (cell.back() < shape.back() && 2 * element_count(cell) <= most_cell_elements)
    cell.back() = std::min(2 * cell.back(), shape.back());
  return cell;
}

/// With what it reaches of the next cells.
Shape overlapping_extent(const Shape& position, const Shape& cell, const Shape& shape) {
  Shape extent;
  for (std::size_t axis = 0; axis < cell.size(); ++axis)
    extent.push_back(std::min(cell[axis] + 1, shape[axis] - position[axis] * cell[axis]));
  return extent;
}

/// Disjoint sets of the cells' components. A root's entry is 1 more than the place of its set's
/// first element in the whole mask, and any other's is the complement of its parent's number.
class ComponentSets {
 public:
  ComponentSets(Blank entries, std::int64_t room_bytes)
      : entries_(std::move(entries), room_bytes) {}

  void add(std::int64_t number, std::int64_t place) { entries_.set(number, place + 1); }

  void unite(std::int64_t a, std::int64_t b) {
    a = root_of(a);
    b = root_of(b);
    if (a == b) return;
    const auto place = std::min(entries_.get(a), entries_.get(b));
    // The later one is the root, since its page is at hand.
    entries_.set(std::max(a, b), place);
    entries_.set(std::min(a, b), ~std::max(a, b));
  }

  /// Gives it its root's entry, and returns that if it is a root itself, or else 0. Components must
  /// come from the last to the first.
  std::int64_t settle(std::int64_t number) {
    const auto entry = entries_.get(number);
    if (entry < 0) entries_.set(number, entries_.get(~entry));
    return std::max<std::int64_t>(entry, 0);
  }

  NodePtr finish() { return entries_.finish(); }

 private:
  std::int64_t root_of(std::int64_t number) {
    for (auto entry = entries_.get(number); entry < 0;) {
      const auto above = entries_.get(~entry);
      if (above < 0) entries_.set(number, above);
      number = ~std::exchange(entry, above);
    }
    return number;
  }

  Paged<std::int64_t> entries_;
};

std::shared_ptr<PortableKernel> cell_kernel(std::string name, PortableCode code,
                                            const labelling::Settings& given, Shape domain,
                                            DType dtype) {
  auto kernel = std::make_shared<PortableKernel>(std::move(name), std::move(code), given,
                                                 std::move(domain), dtype);
  kernel->block_bytes = 12 * given.most_words + 8 * given.most_runs + 4;
  kernel->shared_bytes = 4 * PortableKernel::most_block_threads;
  return kernel;
}

/// The stretch of a table that a box needs, if the parts of its cells begin at `starts`.
Footprint table_footprint(const Shape& starts, const Shape& cell, const Shape& cells) {
  const auto shared = std::make_shared<const Shape>(starts);
  const auto number_at = [cell, cells](const Shape& start, const Shape& extent) {
    std::int64_t number = 0;
    for (std::size_t axis = 0; axis < cell.size(); ++axis)
      number = number * cells[axis] +
               std::min(cells[axis] - 1, (start[axis] + extent[axis] - 1) / cell[axis]);
    return number;
  };
  const auto widest =
      std::make_shared<std::pair<std::mutex, std::map<std::int64_t, std::int64_t>>>();
  return {.box =
              [=](const Box& box) {
                const auto first = (*shared)[number_at(box.start, Shape(cell.size(), 1))];
                return Box{{first}, {(*shared)[number_at(box.start, box.extent) + 1] - first}};
              },
          .largest =
              [=](const Shape& extent) {
                const auto count = number_at(Shape(cell.size()), extent) + 1;
                const std::scoped_lock lock(widest->first);
                const auto [known, is_new] = widest->second.try_emplace(count);
                for (auto end = count; is_new && end < std::ssize(*shared); ++end)
                  known->second = std::max(known->second, (*shared)[end] - (*shared)[end - count]);
                return Shape{known->second};
              }};
}

}  // namespace

/// Those of all the cells, without the room that they did not need.
struct Components::Records {
  Spill words;
  Shape starts;
};

Weights binary_structure(std::int64_t rank, std::int64_t connectivity) {
  if (rank < 0 || rank > 12) fail<ProgramError>("a structure has from 0 to 12 axes, not {}", rank);
  Weights structure{Shape(rank, 3), {}};
  for (std::int64_t flat = 0; flat < element_count(structure.shape); ++flat) {
    const auto moved = rank - std::ranges::count(unravel(flat, structure.shape), 1);
    structure.values.push_back(moved <= std::max<std::int64_t>(connectivity, 1) ? 1 : 0);
  }
  return structure;
}

Components::Components(const NodePtr& mask, const Weights& structure, Evaluator& evaluator)
    : mask_(without_labels(cast(mask, DType::boolean))) {
  const auto rank = mask->shape.size();
  if (rank == 0 || rank > labelling::MASK_AXES)
    fail<ProgramError>("objects are found in 1 to {} axes, not {}", labelling::MASK_AXES, rank);
  const auto& flags = structure.values;
  if (structure.shape != Shape(rank, 3) ||
      !std::equal(flags.begin(), flags.end(), flags.rbegin(),
                  [](double a, double b) { return (a != 0) == (b != 0); }))
    fail<ProgramError>("the structure must have the shape {}, and be symmetric about its centre",
                       to_string(Shape(rank, 3)));
  if (element_count(mask->shape) == 0) return;
  const auto before_in_row = std::ssize(flags) / 2 - 1;
  joins_rows_ = flags[before_in_row] != 0;
  for (std::int64_t flat = 0; flat < before_in_row; ++flat) {
    if (flags[flat] == 0) continue;
    // The axes that the mask lacks have their middle index.
    const auto place =
        flat + (element_count(Shape(labelling::MASK_AXES, 3)) - std::ssize(flags)) / 2;
    links_.at(place / 64) |= std::uint64_t{1} << place % 64;
  }
  cell_ = cell_for(mask->shape);
  cells_ = Grid::regular(mask->shape, cell_).cells();
  if (evaluator.estimates()) {
    ++evaluator.guesses;
    count_ = std::min(guessed_components, element_count(mask->shape));
    starts_.resize(element_count(cells_) + 1);
    std::iota(starts_.begin(), starts_.end(), 0);
    numbers_ = only_for_explaining(
        full({starts_.back()},
             Term(reduce("max", summaries(usual_record_words), {})).as(DType::int64), {}));
    return;
  }
  mask_ = evaluator.fixed(mask_);
  unite(recorded(evaluator), evaluator);
}

std::int64_t Components::likely_words(Evaluator& evaluator) const {
  const auto cell_count = element_count(cells_);
  if (cell_count < least_sampled_cells) return 0;
  std::uint32_t least = UINT32_MAX;
  for (const auto cell : {cell_count / 3, cell_count / 3 * 2 + 1}) {
    std::vector<Index> place;
    for (const auto at : unravel(cell, cells_)) place.emplace_back(at);
    std::uint32_t needed = 0;
    read_flat(*evaluator.store(index(summaries(labelling::HEADER_WORDS), place)),
              labelling::NEEDED_WORDS, std::as_writable_bytes(std::span(&needed, 1)));
    least = std::min(least, needed);
    if (least <= usual_record_words) return 0;
  }
  return std::int64_t{least} * 3 / 2;
}

Components::Records Components::recorded(Evaluator& evaluator) const {
  const auto cell_count = element_count(cells_);
  // A record has a word for each component, and for each element of the faces, at the very most.
  const auto usual =
      std::min(labelling::HEADER_WORDS + 4 * element_count(cell_),
               std::max({usual_record_words, MiB / cell_count, likely_words(evaluator)}));
  const auto first_try = evaluator.store(summaries(usual));
  Shape starts{0};
  for (std::int64_t cell = 0; cell < cell_count; ++cell) {
    std::uint32_t needed = 0;
    read_flat(*first_try, cell * usual + labelling::NEEDED_WORDS,
              std::as_writable_bytes(std::span(&needed, 1)));
    starts.push_back(starts.back() + needed);
  }
  Records records{evaluator.spill(DType::uint32, starts.back(), first_try), std::move(starts)};
  const auto needed_by = [&](std::int64_t cell) {
    return records.starts[cell + 1] - records.starts[cell];
  };
  std::vector<std::byte> bytes;
  const auto copy = [&](const NodePtr& from, std::int64_t number, std::int64_t cell) {
    evaluator.check_stop();
    bytes.resize(needed_by(cell) * sizeof(std::uint32_t));
    read_flat(*from, number * from->shape.back(), bytes);
    records.words.sink->write({records.starts.back()}, {{records.starts[cell]}, {needed_by(cell)}},
                              bytes.data(), {});
  };
  // The crowded cells come in boxes, each of which is recorded again with the room that it needs.
  const std::function<void(const Shape&)> record_again = [&](const Shape& crowded) {
    Shape low = unravel(crowded[0], cells_);
    Shape high = low;
    std::int64_t most = 0;
    std::int64_t total = 0;
    for (const auto cell : crowded) {
      const auto position = unravel(cell, cells_);
      std::ranges::transform(low, position, low.begin(), std::ranges::min);
      std::ranges::transform(high, position, high.begin(), std::ranges::max);
      most = std::max(most, needed_by(cell));
      total += needed_by(cell);
    }
    std::vector<Index> box;
    for (std::size_t axis = 0; axis < low.size(); ++axis)
      box.emplace_back(Slice{low[axis], high[axis] + 1});
    const auto again = index(summaries(most), box);
    if (element_count(again->shape) > 4 * total + 4 * MiB) {
      const auto middle = crowded.begin() + std::ssize(crowded) / 2;
      record_again({crowded.begin(), middle});
      return record_again({middle, crowded.end()});
    }
    const auto stored = evaluator.store(again);
    const auto steps = pitches({again->shape.begin(), again->shape.end() - 1});
    for (const auto cell : crowded)
      copy(stored, dot(unravel(cell, cells_), steps) - dot(low, steps), cell);
  };
  Shape crowded;
  for (std::int64_t cell = 0; cell < cell_count; ++cell)
    needed_by(cell) > usual ? crowded.push_back(cell) : copy(first_try, cell, cell);
  if (!crowded.empty()) record_again(crowded);
  return records;
}

template <class Settings>
Settings Components::settings(std::int64_t capacity) const {
  Settings given{};
  fill_from_end(given.length, mask_->shape, 1);
  fill_from_end(given.cell, cell_, 1);
  const auto extent = overlapping_extent(Shape(cell_.size()), cell_, mask_->shape);
  const auto rows = element_count(extent) / extent.back();
  std::ranges::copy(links_, given.links);
  given.joins_rows = joins_rows_ ? 1 : 0;
  given.most_words = rows * ceil_div(extent.back(), 64);
  given.most_runs = rows * ceil_div(extent.back(), joins_rows_ ? 2 : 1);
  given.capacity = capacity;
  return given;
}

NodePtr Components::summaries(std::int64_t capacity) const {
  auto domain = cells_;
  domain.push_back(capacity);
  auto kernel = cell_kernel("components", HR_PORTABLE(labelling, summarise),
                            settings<labelling::Settings>(capacity), domain, DType::uint32);
  Footprint cells;
  for (std::size_t axis = 0; axis < cell_.size(); ++axis) {
    const auto length = static_cast<double>(cell_[axis]);
    cells.ranges.push_back({axis, length, 0, length});
  }
  kernel->needs = {cells};
  kernel->whole_axes.set(cell_.size());
  kernel->block_extent = restrict_to(domain, kernel->whole_axes);
  kernel->element_ns =
      3 * static_cast<double>(element_count(cell_)) / static_cast<double>(capacity);
  return PortableKernel::call(kernel, {mask_});
}

void Components::unite(const Records& records, Evaluator& evaluator) {
  const auto rank = cell_.size();
  const auto cell_count = element_count(cells_);
  const auto& source = records.words.node;
  const auto record_bytes = std::min(byte_count(source->shape, source->dtype), 16 * MiB);
  const auto room =
      evaluator.make_room(record_bytes + 2 * byte_count(source->shape, source->dtype));
  const auto records_room = std::min(room / 2, record_bytes);
  Paged<std::uint32_t> words(records.words, records_room);
  const auto components_of = [&](std::int64_t cell) {
    return starts_[cell + 1] - starts_[cell] - 1;
  };
  starts_ = {0};
  for (std::int64_t cell = 0; cell < cell_count; ++cell)
    starts_.push_back(starts_.back() + 1 + words.get(records.starts[cell] + labelling::COMPONENTS));
  ComponentSets sets(Blank{evaluator.spill(DType::int64, starts_.back(), source)},
                     room - records_room);
  // Where the list of a face starts among the words. The first face is the lower one of axis 0.
  const auto list_of = [&](std::int64_t cell, std::size_t face) {
    const auto record = records.starts[cell];
    auto at = record + labelling::HEADER_WORDS + components_of(cell);
    const auto lengths =
        record + labelling::FACE_LENGTHS + 2 * word_of(labelling::MASK_AXES - rank);
    for (std::size_t before = 0; before < face; ++before)
      at += words.get(lengths + word_of(before));
    return std::pair(at, words.get(lengths + word_of(face)));
  };
  const auto cell_steps = pitches(cells_);
  const auto steps = pitches(mask_->shape);
  std::vector<std::uint32_t> own;
  for (std::int64_t cell = 0; cell < cell_count; ++cell) {
    evaluator.check_stop();
    const auto position = unravel(cell, cells_);
    const auto extent = overlapping_extent(position, cell_, mask_->shape);
    // Components come in order, so those of one row share the step from the cell to the mask.
    for (std::int64_t i = 0, row_end = 0, shift = 0; i < components_of(cell); ++i) {
      const std::int64_t within = words.get(records.starts[cell] + labelling::HEADER_WORDS + i);
      if (within >= row_end) {
        row_end = round_up(within + 1, extent.back());
        shift = -within;
        auto rest = within;
        for (auto axis = rank; axis-- > 0; rest /= extent[axis])
          shift += (position[axis] * cell_[axis] + rest % extent[axis]) * steps[axis];
      }
      sets.add(starts_[cell] + i + 1, within + shift);
    }
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (position[axis] == 0) continue;
      const auto other = cell - cell_steps[axis];
      const auto [first, length] = list_of(cell, 2 * axis);
      own.clear();
      for (std::uint32_t i = 0; i < length; ++i) own.push_back(words.get(first + i));
      const auto opposite = list_of(other, 2 * axis + 1).first;
      for (std::uint32_t i = 0; i < length; ++i)
        sets.unite(starts_[cell] + own[i], starts_[other] + words.get(opposite + i));
    }
  }
  words.finish();
  Paged<std::int64_t> roots(Blank{evaluator.spill(DType::int64, starts_.back(), source)}, 0);
  for (auto number = starts_.back(); number-- > 0;) {
    if (number % MiB == 0) evaluator.check_stop();
    if (const auto entry = sets.settle(number)) roots.set(count_++, entry);
  }
  const auto narrow = [](std::int64_t most, const NodePtr& numbers) {
    return cast(numbers, most <= INT32_MAX ? DType::int32 : DType::int64);
  };
  const auto size = element_count(mask_->shape);
  const auto sorted = sort(narrow(size, slice_axis(roots.finish(), 0, {0, count_})), 0);
  numbers_ = evaluator.store(
      narrow(count_, searchsorted(sorted, narrow(size, sets.finish()), Side::right)));
}

NodePtr Components::labels(DType dtype) const {
  if (count_ == 0) return full(mask_->shape, whole_number(0), dtype);
  using ops::portable::i32, ops::portable::i64;
  auto kernel = cell_kernel("label",
                            dtype == DType::int32 ? HR_PORTABLE(labelling, relabel<i32>)
                                                  : HR_PORTABLE(labelling, relabel<i64>),
                            settings<labelling::Settings>(0), mask_->shape, dtype);
  Footprint overlapping{identity_ranges(cell_.size())};
  Footprint table;
  for (std::size_t axis = 0; axis < cell_.size(); ++axis) {
    overlapping.ranges[axis].high = 1;
    // Only a cell that is the whole axis has a length that is no power of two.
    table.ranges.push_back({axis, cells_[axis] == 1 ? 0 : 1 / static_cast<double>(cell_[axis])});
  }
  kernel->needs = {overlapping, table_footprint(starts_, cell_, cells_), table};
  kernel->cell = kernel->block_extent = cell_;
  kernel->element_ns = 4;
  kernel->is_cheap_to_repeat = true;
  kernel->largest_label = count_;
  return PortableKernel::call(kernel, {mask_, cast(numbers_, dtype),
                                       literal(Shape(starts_.begin(), starts_.end() - 1), cells_)});
}

}  // namespace headrace::fn
