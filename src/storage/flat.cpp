#include "storage/flat.hpp"

#include <algorithm>

namespace headrace::storage {
namespace {

/// Reading this much costs about as much as another system call.
constexpr std::int64_t gap_bytes = 4 * KiB;

/// From the first element to the last, in elements of the file.
std::int64_t span_of(std::span<const Stride> loops) {
  std::int64_t span = 1;
  for (const auto& loop : loops) span += (loop.count - 1) * loop.from;
  return span;
}

bool has_only_short_gaps(std::span<const Stride> loops, std::int64_t item_bytes) {
  for (; !loops.empty(); loops = loops.subspan(1)) {
    if ((loops[0].from - span_of(loops.subspan(1))) * item_bytes > gap_bytes) return false;
  }
  return true;
}

std::int64_t read_loops(const FlatArray& array, std::int64_t at, std::span<Stride> loops,
                        std::byte* to, std::span<std::byte> scratch) {
  const auto item = array.item_bytes;
  const auto read = [&](std::int64_t first, std::int64_t count, std::byte* into) {
    array.file.read(array.offset + first * item, {into, static_cast<std::size_t>(count * item)});
    return count * item;
  };
  if (loops.empty()) return read(at, 1, to);
  const Stride outer = loops[0];
  if (loops.size() == 1 && outer.from == 1 && outer.to == 1) return read(at, outer.count, to);

  const auto inner = span_of(loops.subspan(1));
  const auto room = std::ssize(scratch) / item;
  const bool rows_are_long =
      loops.size() == 2 && loops[1].from == 1 && loops[1].to == 1 && inner * item >= 4 * gap_bytes;
  std::int64_t bytes = 0;
  if (inner > room || rows_are_long || !has_only_short_gaps(loops, item)) {
    for (std::int64_t i = 0; i < outer.count; ++i) {
      bytes += read_loops(array, at + i * outer.from, loops.subspan(1), to + i * outer.to * item,
                          scratch);
    }
    return bytes;
  }
  const auto batch = outer.from == 0 ? outer.count : (room - inner) / outer.from + 1;
  for (std::int64_t i = 0; i < outer.count; i += batch) {
    loops[0].count = std::min(batch, outer.count - i);
    bytes += read(at + i * outer.from, span_of(loops), scratch.data());
    copy_strided(scratch.data(), to + i * outer.to * item, loops, item);
  }
  loops[0] = outer;
  return bytes;
}

void write_loops(const FlatArray& array, std::int64_t at, std::span<const Stride> loops,
                 const std::byte* from) {
  const auto item = array.item_bytes;
  if (loops.empty() || loops[0].from == 1) {
    const std::span run(from, span_of(loops) * item);
    const auto offset = array.offset + at * item;
    return array.mapping != nullptr ? array.mapping->write(offset, run)
                                    : array.file.write(offset, run);
  }
  for (std::int64_t i = 0; i < loops[0].count; ++i) {
    write_loops(array, at + i * loops[0].from, loops.subspan(1), from + i * loops[0].to * item);
  }
}

}  // namespace

std::int64_t FlatArray::read(std::span<const Part> parts, std::byte* to,
                             std::span<std::byte> scratch) const {
  const auto steps = pitches(shape);
  std::int64_t bytes = 0;
  for (const auto& part : parts) {
    auto loops = loops_of(part, steps);
    bytes += read_loops(*this, dot(part.start, steps), loops, to + part.offset * item_bytes,
                        scratch.first(std::min<std::size_t>(scratch.size(), gather_bytes)));
  }
  return bytes;
}

std::int64_t FlatArray::write(const Box& box, const std::byte* from) const {
  const auto steps = pitches(shape);
  write_loops(*this, dot(box.start, steps), loops_of(dense_part(box), steps), from);
  return element_count(box.extent) * item_bytes;
}

void gather(const std::byte* array, const Shape& shape, std::int64_t item_bytes,
            std::span<const Part> parts, std::byte* to) {
  const auto steps = pitches(shape);
  for (const auto& part : parts) {
    copy_strided(array + dot(part.start, steps) * item_bytes, to + part.offset * item_bytes,
                 loops_of(part, steps), item_bytes);
  }
}

}  // namespace headrace::storage
