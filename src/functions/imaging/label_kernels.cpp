#include "core/errors.hpp"
#include "core/geometry/grid.hpp"
#include "functions/imaging/components.hpp"
#include "functions/imaging/paged.hpp"
#include "functions/imaging/portable.hpp"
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
/// Enough for a cell of smooth objects. If one needs more, the first pass is made again.
constexpr std::int64_t usual_record_words = 2048;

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
  ComponentSets(Spill entries, std::int64_t room_bytes)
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

NodePtr links_node(std::vector<std::int32_t> links) {
  links.resize(links.size() + labelling::MASK_AXES);  // No argument may be empty.
  return literal(links, {std::ssize(links)});
}

}  // namespace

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
    links_.resize(links_.size() + labelling::MASK_AXES - rank);
    for (const auto index : unravel(flat, structure.shape))
      links_.push_back(static_cast<std::int32_t>(index - 1));
  }
  cell_ = cell_for(mask->shape);
  cells_ = Grid::regular(mask->shape, cell_).cells();
  if (evaluator.estimates()) {
    count_ = element_count(cells_);
    numbers_ = only_for_explaining(slice_axis(summaries(usual_record_words), rank, {0, 2}));
    return;
  }
  mask_ = evaluator.fixed(mask_);
  // A record has a word for each component, and for each element of the faces, at the very most.
  auto capacity = std::min(labelling::HEADER_WORDS + 4 * element_count(cell_),
                           std::max(usual_record_words, MiB / element_count(cells_)));
  for (;;) {
    const auto records = evaluator.store(summaries(capacity));
    const auto most =
        evaluator.integers(reduce("max", reshape(slice_axis(records, rank, {0, 2}), {-1, 2}), {0}));
    if (most[labelling::NEEDED_WORDS] > capacity) {
      capacity = most[labelling::NEEDED_WORDS];
      continue;
    }
    unite(records, most[labelling::COMPONENTS], evaluator);
    return;
  }
}

template <class Settings>
Settings Components::settings(std::int64_t capacity) const {
  Settings given{};
  std::ranges::fill(given.length, 1);
  std::ranges::fill(given.cell, 1);
  std::ranges::copy_backward(mask_->shape, std::end(given.length));
  std::ranges::copy_backward(cell_, std::end(given.cell));
  const auto extent = overlapping_extent(Shape(cell_.size()), cell_, mask_->shape);
  const auto rows = element_count(extent) / extent.back();
  given.links = std::ssize(links_) / labelling::MASK_AXES;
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
  const auto links = links_node(links_);
  kernel->needs = {cells, whole_footprint(links->shape)};
  kernel->whole_axes.set(cell_.size());
  kernel->block_extent = restrict_to(domain, kernel->whole_axes);
  kernel->element_ns =
      0.6 * static_cast<double>(element_count(cell_)) / static_cast<double>(capacity);
  return PortableKernel::call(kernel, {mask_, links});
}

void Components::unite(const NodePtr& records, std::int64_t most_components, Evaluator& evaluator) {
  const auto rank = cell_.size();
  const auto capacity = records->shape.back();
  const auto row = most_components + 1;
  const auto cell_count = element_count(cells_);
  const auto room = evaluator.make_room(
      std::min<std::int64_t>(byte_count(records->shape, records->dtype), 16 * MiB) +
      16 * cell_count * row);
  const auto records_room = std::min(room / 2, 16 * MiB);
  Paged<std::uint32_t> words({nullptr, records}, records_room);
  ComponentSets sets(evaluator.spill(DType::int64, cell_count * row, records), room - records_room);
  // Where the list of a face starts among the words. The first face is the lower one of axis 0.
  const auto list_of = [&](std::int64_t cell, std::size_t face) {
    const auto record = cell * capacity;
    auto at = record + labelling::HEADER_WORDS + words.get(record + labelling::COMPONENTS);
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
    for (std::int64_t i = 0, count = words.get(cell * capacity + labelling::COMPONENTS); i < count;
         ++i) {
      std::int64_t rest = words.get(cell * capacity + labelling::HEADER_WORDS + i);
      std::int64_t place = 0;
      for (auto axis = rank; axis-- > 0; rest /= extent[axis])
        place += (position[axis] * cell_[axis] + rest % extent[axis]) * steps[axis];
      sets.add(cell * row + i + 1, place);
    }
    for (std::size_t axis = 0; axis < rank; ++axis) {
      if (position[axis] == 0) continue;
      const auto other = cell - cell_steps[axis];
      const auto [first, length] = list_of(cell, 2 * axis);
      own.clear();
      for (std::uint32_t i = 0; i < length; ++i) own.push_back(words.get(first + i));
      const auto opposite = list_of(other, 2 * axis + 1).first;
      for (std::uint32_t i = 0; i < length; ++i)
        sets.unite(cell * row + own[i], other * row + words.get(opposite + i));
    }
  }
  Paged<std::int64_t> roots(evaluator.spill(DType::int64, cell_count * row, records), 0);
  for (auto cell = cell_count; cell-- > 0;) {
    evaluator.check_stop();
    for (auto i = words.get(cell * capacity + labelling::COMPONENTS); i > 0; --i) {
      if (const auto entry = sets.settle(cell * row + i)) roots.set(count_++, entry);
    }
  }
  words.finish();
  auto shape = cells_;
  shape.push_back(row);
  const auto sorted = sort(slice_axis(roots.finish(), 0, {0, count_}), 0);
  numbers_ = evaluator.store(searchsorted(sorted, reshape(sets.finish(), shape), Side::right));
}

NodePtr Components::labels(DType dtype) const {
  if (count_ == 0) return full(mask_->shape, whole_number(0), dtype);
  using ops::portable::i32, ops::portable::i64;
  auto kernel =
      cell_kernel("label",
                  dtype == DType::int32 ? HR_PORTABLE(labelling, relabel<i32>)
                                        : HR_PORTABLE(labelling, relabel<i64>),
                  settings<labelling::Settings>(numbers_->shape.back()), mask_->shape, dtype);
  Footprint overlapping{identity_ranges(cell_.size())};
  Footprint table;
  for (std::size_t axis = 0; axis < cell_.size(); ++axis) {
    overlapping.ranges[axis].high = 1;
    // Only a cell that is the whole axis has a length that is no power of two.
    table.ranges.push_back({axis, cells_[axis] == 1 ? 0 : 1 / static_cast<double>(cell_[axis])});
  }
  table.ranges.push_back(AxisRange::whole(numbers_->shape.back()));
  const auto links = links_node(links_);
  kernel->needs = {overlapping, whole_footprint(links->shape), table};
  kernel->cell = kernel->block_extent = cell_;
  kernel->element_ns = 1;
  kernel->is_cheap_to_repeat = true;
  kernel->largest_label = count_;
  return PortableKernel::call(kernel, {mask_, links, cast(numbers_, dtype)});
}

}  // namespace headrace::fn
