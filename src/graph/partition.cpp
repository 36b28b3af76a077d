#include "graph/partition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "graph/build/term.hpp"
#include "graph/build/views.hpp"

namespace headrace::graph {
namespace {

using Read = Derivation::Read;
/// An index within a cell, or a position within a run.
using Offset = std::uint32_t;
constexpr std::int64_t offset_bytes = sizeof(Offset);
/// Of a stretch, so many entries are read at once.
constexpr std::int64_t entries_at_once = 4096;

/// Hands out the parts of a derivation's workspace.
struct Workspace {
  template <class T>
  T* take(std::int64_t count) {
    return reinterpret_cast<T*>(std::exchange(next, next + round_up(count * sizeof(T), 16)));
  }
  static constexpr std::int64_t slack_bytes = 128;
  std::byte* next;
};

/// Copies `count` items, from `source(i)` to `target(i)`.
template <class Target, class Origin>
void move_items(std::byte* to, Target target, const std::byte* from, Origin source,
                std::int64_t count, std::int64_t item_bytes) {
  const auto move = [&](auto bytes) {
    for (std::int64_t i = 0; i < count; ++i)
      std::memcpy(to + target(i) * bytes, from + source(i) * bytes, bytes);
  };
  if (item_bytes == 1) return move(std::integral_constant<std::int64_t, 1>());
  if (item_bytes == 4) return move(std::integral_constant<std::int64_t, 4>());
  item_bytes == 8 ? move(std::integral_constant<std::int64_t, 8>()) : move(item_bytes);
}

template <class T>
auto entry_of(const T* entries) {
  return [entries](std::int64_t i) { return static_cast<std::int64_t>(entries[i]); };
}

NodePtr derived(Derivation how, std::vector<NodePtr> arguments, DType dtype, Shape shape) {
  how.work_bytes += Workspace::slack_bytes;
  how.chunks = intersection(Box::whole(how.chunks), Box::whole(shape)).extent;
  return make({Derive{std::make_shared<const Derivation>(std::move(how))}, std::move(arguments),
               dtype, std::move(shape)});
}

/// A stored run is a row of bytes: where each cell's stretch starts, and then lists with an entry
/// for each index, of its offset in its cell, its position in the run, and its value.
struct Partition {
  /// Cells stay in a cache, unless the array is so long that the stretches would then be short.
  Partition(std::int64_t items, std::int64_t item_bytes, const Limits& limits) {
    const auto wanted = std::llround(256 * std::sqrt(static_cast<double>(items * item_bytes)));
    const auto bytes =
        std::max(16 * KiB, std::min(limits.table_bytes / 5 / limits.threads,
                                    std::clamp<std::int64_t>(wanted, MiB, 256 * MiB)));
    cell = std::max<std::int64_t>(1, std::bit_floor<std::uint64_t>(bytes / item_bytes));
    run = round_up(bytes / (12 + item_bytes), 4);
    length = items;
    cells = ceil_div(items, cell);
  }

  std::int64_t offsets_at() const { return round_up((cells + 1) * offset_bytes, 16); }
  std::int64_t positions_at() const { return offsets_at() + run * offset_bytes; }
  std::int64_t values_at() const {
    return positions_at() + (has_positions ? run * offset_bytes : 0);
  }
  std::int64_t row_bytes() const { return values_at() + run * value_bytes; }

  /// The node of the stored runs. Indices that are out of bounds are left out. `values` may be
  /// null.
  NodePtr of(const NodePtr& indices, const NodePtr& values) {
    count = indices->shape[0];
    run = std::min(run, round_up(count, 4));
    runs = ceil_div(count, run);
    value_bytes = values ? width(values->dtype) : 0;
    return derived({"a partition",
                    {length, cell, run, has_positions ? 1 : 0},
                    {1, row_bytes()},
                    0.4,
                    run * (8 + value_bytes) + cells * offset_bytes,
                    std::bind_front(&Partition::order_run, *this)},
                   values ? std::vector{indices, values} : std::vector{indices}, DType::uint8,
                   {runs, row_bytes()});
  }

  void order_run(const Box& chunk, const Read& read, std::byte* row, std::byte* work) const {
    const Box box{{chunk.start[0] * run}, {std::min(run, count - chunk.start[0] * run)}};
    Workspace space{work};
    auto* indices = space.take<std::uint64_t>(run);
    auto* next = space.take<Offset>(cells);
    auto* starts = reinterpret_cast<Offset*>(row);
    const auto shift = std::countr_zero<std::uint64_t>(cell);
    const auto end = static_cast<std::uint64_t>(length);
    const std::span all(indices, box.extent[0]);
    read(0, box, indices);
    std::memset(row, 0, box.extent[0] < run ? row_bytes() : offsets_at());
    for (const auto index : all) {
      if (index < end) ++starts[(index >> shift) + 1];
    }
    std::partial_sum(starts, starts + cells + 1, starts);
    std::copy_n(starts, cells, next);

    auto* offsets = reinterpret_cast<Offset*>(row + offsets_at());
    auto* positions = reinterpret_cast<Offset*>(row + positions_at());
    const auto within_cell = static_cast<Offset>(cell - 1);
    // Each index gives way to its place. Those that are left out go after all others.
    for (Offset i = 0, left_out = starts[cells]; i < all.size(); ++i) {
      const auto place = all[i] < end ? next[all[i] >> shift]++ : left_out++;
      offsets[place] = static_cast<Offset>(std::exchange(all[i], place)) & within_cell;
      if (has_positions) positions[place] = i;
    }
    if (value_bytes == 0) return;
    read(1, box, space.next);
    move_items(row + values_at(), entry_of(indices), space.next, std::identity(), box.extent[0],
               value_bytes);
  }

  // In these, the stored runs are the first argument.

  /// For each run, where a cell's stretch starts and ends.
  void read_ends(const Read& read, std::int64_t number, Offset* to) const {
    read(0, {{0, number * offset_bytes}, {runs, 2 * offset_bytes}}, to);
  }

  struct Stretch {
    std::int64_t run = 0;
    std::int64_t first = 0;
    std::int64_t count = 0;
  };

  void read_offsets(const Read& read, const Stretch& part, Offset* to) const {
    read(0, {{part.run, offsets_at() + part.first * offset_bytes}, {1, part.count * offset_bytes}},
         to);
  }

  void read_values(const Read& read, const Stretch& part, std::byte* to) const {
    read(0, {{part.run, values_at() + part.first * value_bytes}, {1, part.count * value_bytes}},
         to);
  }

  std::int64_t length = 0;  ///< Of the array.
  std::int64_t cell = 0;    ///< A power of two.
  std::int64_t cells = 0;
  std::int64_t count = 0;  ///< Of the indices.
  std::int64_t run = 0;
  std::int64_t runs = 0;
  bool has_positions = false;
  std::int64_t value_bytes = 0;
};

/// Answers a question about a table for each index: first cell by cell, and then each run of
/// answers is put back in the order of its indices.
struct Inquiry {
  /// The cell is in memory, and starts at `first` in the table.
  using Answer = std::function<void(std::span<const std::byte> cell, std::int64_t first,
                                    const std::byte* entries, std::int64_t count, std::byte* to)>;

  NodePtr of(const NodePtr& stored, const NodePtr& table, DType dtype, std::int64_t columns) {
    const auto [cell, cells] = std::pair(parts.cell, parts.cells);
    const auto [count, run, runs] = std::tuple(parts.count, parts.run, parts.runs);
    const auto places = derived({"places",
                                 {cell},
                                 {1, runs + 1},
                                 100,
                                 runs * 2 * offset_bytes,
                                 std::bind_front(&Inquiry::place_cell, *this)},
                                {stored}, DType::int64, {cells, runs + 1});
    // A chunk should have all of a cell's answers, or enough to repay reading the cell.
    const auto at_once = std::max<std::int64_t>(1, cell * row_bytes / 2 / answer_bytes);
    const auto answers = derived({name,
                                  {cell},
                                  {at_once, columns},
                                  answer_ns / static_cast<double>(answer_bytes),
                                  cell * row_bytes + (runs + 1) * 16 + entries_at_once * 8,
                                  std::bind_front(&Inquiry::answer_chunk, *this)},
                                 {stored, places, table}, dtype, {count, columns});
    return derived({"the first order",
                    {cell},
                    {run, columns},
                    6 / static_cast<double>(answer_bytes),
                    parts.values_at() + cells * 8 + run * answer_bytes,
                    std::bind_front(&Inquiry::restore_run, *this)},
                   {stored, places, answers}, dtype, {count, columns});
  }

  /// Where the answers to each run's stretch of a cell start among all, and where the last ends.
  void place_cell(const Box& chunk, const Read& read, std::byte* to, std::byte* work) const {
    auto* ends = reinterpret_cast<Offset*>(work);
    auto* places = reinterpret_cast<std::int64_t*>(to);
    parts.read_ends(read, chunk.start[0], ends);
    places[0] = 0;
    for (std::int64_t i = 0; i < parts.runs; ++i) places[0] += ends[2 * i];
    for (std::int64_t i = 0; i < parts.runs; ++i)
      places[i + 1] = places[i] + ends[2 * i + 1] - ends[2 * i];
  }

  /// The cell that the answer in this place belongs to.
  std::int64_t cell_at(const Read& read, std::int64_t place) const {
    std::int64_t found = 0;
    for (auto beyond = parts.cells; beyond - found > 1;) {
      const auto middle = std::midpoint(found, beyond);
      std::int64_t first = 0;
      read(1, {{middle, 0}, {1, 1}}, &first);
      (first <= place ? found : beyond) = middle;
    }
    return found;
  }

  void answer_chunk(const Box& chunk, const Read& read, std::byte* to, std::byte* work) const {
    Workspace space{work};
    auto* rows = space.take<std::byte>(parts.cell * row_bytes);
    auto* places = space.take<std::int64_t>(parts.runs + 1);
    auto* ends = space.take<Offset>(2 * parts.runs);
    for (auto at = chunk.start[0], end = at + chunk.extent[0]; at < end;) {
      const auto number = cell_at(read, at);
      const auto first = number * parts.cell;
      const auto length = std::min(parts.cell, parts.length - first);
      read(1, {{number, 0}, {1, parts.runs + 1}}, places);
      read(2, {{first, 0}, {length, table_columns}}, rows);
      parts.read_ends(read, number, ends);
      while (at < std::min(end, places[parts.runs])) {
        const auto run = std::upper_bound(places, places + parts.runs, at) - places - 1;
        const Partition::Stretch part{run, ends[2 * run] + at - places[run],
                                      std::min({end, places[run + 1], at + entries_at_once}) - at};
        parts.value_bytes > 0
            ? parts.read_values(read, part, space.next)
            : parts.read_offsets(read, part, reinterpret_cast<Offset*>(space.next));
        answer(std::span(rows, length * row_bytes), first, space.next, part.count,
               to + (at - chunk.start[0]) * answer_bytes);
        at += part.count;
      }
    }
  }

  void restore_run(const Box& chunk, const Read& read, std::byte* to, std::byte* work) const {
    const auto run = chunk.start[0] / parts.run;
    Workspace space{work};
    auto* starts = space.take<Offset>(parts.cells + 1);
    auto* positions = space.take<Offset>(parts.run);
    auto* places = space.take<std::int64_t>(parts.cells);
    read(0, {{run, 0}, {1, (parts.cells + 1) * offset_bytes}}, starts);
    read(0, {{run, parts.positions_at()}, {1, parts.run * offset_bytes}}, positions);
    read(1, {{0, run}, {parts.cells, 1}}, places);
    for (std::int64_t i = 0; i < parts.cells; ++i) {
      if (const std::int64_t count = starts[i + 1] - starts[i]; count > 0)
        read(2, {{places[i], 0}, {count, chunk.extent[1]}}, space.next + starts[i] * answer_bytes);
    }
    move_items(to, entry_of(positions), space.next, std::identity(), chunk.extent[0], answer_bytes);
  }

  Partition parts;
  std::string name;
  std::int64_t table_columns;
  std::int64_t row_bytes;
  std::int64_t answer_bytes;
  double answer_ns;
  Answer answer;
};

/// All keys take each step together, so that their loads overlap.
template <class Key>
Inquiry::Answer searching(bool right) {
  return [right](std::span<const std::byte> cell, std::int64_t first, const std::byte* entries,
                 std::int64_t count, std::byte* to) {
    const auto* sorted = reinterpret_cast<const Key*>(cell.data());
    const auto* keys = reinterpret_cast<const Key*>(entries);
    const std::span below(reinterpret_cast<std::int64_t*>(to), count);
    std::ranges::fill(below, 0);
    for (std::int64_t left = cell.size() / sizeof(Key); left > 0; left /= 2) {
      const auto step = (left + 1) / 2;
      for (std::int64_t i = 0; i < count; ++i) {
        const auto probe = sorted[below[i] + step - 1];
        below[i] += (right ? probe <= keys[i] : probe < keys[i]) * step;
      }
    }
    for (auto& each : below) each += first;
  };
}

/// Reduces the values of each cell, in the order in which they came.
struct Collection {
  void reduce_cell(const Box& chunk, const Read& read, std::byte* to, std::byte* work) const {
    Workspace space{work};
    auto* states = is_in_place() ? to : space.take<std::byte>(parts.cell * reducer.state_bytes);
    auto* ends = space.take<Offset>(2 * parts.runs);
    auto* offsets = space.take<Offset>(entries_at_once);
    auto* places = space.take<std::int64_t>(entries_at_once);
    auto* values = space.next;
    reducer.init(states, chunk.extent[0]);
    parts.read_ends(read, chunk.start[0] / parts.cell, ends);
    if (parts.value_bytes == 0) {
      read(1, Box::whole({1}), values);
      move_items(
          values + item_bytes, std::identity(), values, [](std::int64_t) { return 0; },
          entries_at_once - 1, item_bytes);
    }
    for (std::int64_t run = 0; run < parts.runs; ++run) {
      for (std::int64_t at = ends[2 * run]; at < ends[2 * run + 1]; at += entries_at_once) {
        const Partition::Stretch part{run, at, std::min(entries_at_once, ends[2 * run + 1] - at)};
        parts.read_offsets(read, part, offsets);
        if (parts.value_bytes > 0) parts.read_values(read, part, values);
        std::copy_n(offsets, part.count, places);
        reducer.scatter(states, places, values, part.count);
      }
    }
    reducer.finish(states, chunk.extent[0], static_cast<double>(parts.count), 0);
    if (!is_in_place()) std::memcpy(to, states, chunk.extent[0] * width(reducer.result));
  }

  bool is_in_place() const { return reducer.state_bytes == width(reducer.result); }

  Partition parts;
  ops::Reducer reducer;
  std::int64_t item_bytes;
};

}  // namespace

bool can_partition(std::int64_t length, std::int64_t item_bytes, const Limits& limits) {
  const Partition parts(length, item_bytes, limits);
  return parts.cells <= parts.run / 4;
}

NodePtr take_by_partition(const NodePtr& rows, const NodePtr& indices, const Limits& limits) {
  const auto columns = rows->shape[1];
  const auto bytes = columns * width(rows->dtype);
  Partition parts(rows->shape[0], bytes, limits);
  parts.has_positions = true;
  const auto stored = parts.of(indices, nullptr);
  const auto pick = [bytes](std::span<const std::byte> cell, std::int64_t /*first*/,
                            const std::byte* entries, std::int64_t count, std::byte* to) {
    move_items(to, std::identity(), cell.data(), entry_of(reinterpret_cast<const Offset*>(entries)),
               count, bytes);
  };
  return Inquiry{parts, "indexed cells", columns, bytes, bytes, 8, pick}.of(stored, rows,
                                                                            rows->dtype, columns);
}

NodePtr search_by_partition(const NodePtr& table, const NodePtr& keys, Search how,
                            const Limits& limits,
                            const std::function<NodePtr(const NodePtr& sample)>& search) {
  const auto bytes = width(table->dtype);
  Partition parts(table->shape[0], bytes, limits);
  if (parts.cells == 1) return search(table);
  parts.has_positions = true;
  const Term cell = search(index(table, {Slice{parts.cell, {}, parts.cell}}));
  const auto stored = parts.of(cell * parts.cell, keys);
  const std::array by_size{searching<std::uint8_t>, searching<std::uint16_t>,
                           searching<std::uint32_t>, searching<std::uint64_t>};
  Inquiry inquiry{
      parts, how.right ? "searched cells, from the right" : "searched cells", 1, bytes, 8,
      40,    by_size.at(std::countr_zero<std::uint64_t>(bytes))(how.right)};
  return reshape(inquiry.of(stored, reshape(table, {-1, 1}), DType::int64, 1), {-1});
}

NodePtr reduce_by_partition(const Reduce& how, const NodePtr& values, const NodePtr& labels,
                            const Limits& limits) {
  const auto reducer = how.reduction->reducer(values->dtype);
  const auto bytes = width(values->dtype);
  const bool varies = values->shape == labels->shape;
  Partition parts(how.groups, std::max(reducer.state_bytes, bytes), limits);
  const auto stored = parts.of(labels, varies ? values : nullptr);
  const Collection collection{parts, reducer, bytes};
  const double each = static_cast<double>(parts.count) / static_cast<double>(how.groups);
  return derived({fmt::format("the {} by label", how.reduction->name),
                  {parts.cell},
                  {parts.cell},
                  0.1 + 5 * each / static_cast<double>(width(reducer.result)),
                  (collection.is_in_place() ? 0 : parts.cell * reducer.state_bytes) +
                      parts.runs * 8 + entries_at_once * (12 + bytes),
                  std::bind_front(&Collection::reduce_cell, collection)},
                 varies ? std::vector{stored} : std::vector{stored, values}, reducer.result,
                 {how.groups});
}

}  // namespace headrace::graph
