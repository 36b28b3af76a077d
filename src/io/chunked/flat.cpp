#include "io/chunked/flat.hpp"

#include <algorithm>

namespace headrace::io {
namespace {

/// From the first element's start to the last one's end.
std::int64_t span_of(std::span<const Stride> loops, std::int64_t item_bytes) {
  auto span = item_bytes;
  for (const auto& loop : loops) span += (loop.count - 1) * loop.from;
  return span;
}

bool has_only_short_gaps(std::span<const Stride> loops, std::int64_t item_bytes) {
  for (; !loops.empty(); loops = loops.subspan(1)) {
    if (loops[0].from - span_of(loops.subspan(1), item_bytes) > gap_bytes) return false;
  }
  return true;
}

bool is_one_stretch(std::span<const Stride> loops, std::int64_t item_bytes) {
  return loops.empty() ||
         (loops.size() == 1 &&
          (loops[0].count == 1 || (loops[0].from == item_bytes && loops[0].to == 1)));
}

struct FlatReader {
  const ReadBytes& read;
  std::int64_t item;
  std::span<std::byte> spare;

  std::int64_t read_span(std::int64_t at, std::span<const Stride> loops, std::byte* to) const {
    const auto bytes = span_of(loops, item);
    read(at, {to, static_cast<std::size_t>(bytes)});
    return bytes;
  }

  std::int64_t read_loops(std::int64_t at, std::span<Stride> loops, std::byte* to) const {
    if (is_one_stretch(loops, item)) return read_span(at, loops, to);
    const Stride outer = loops[0];
    const auto rows = loops.subspan(1);
    const auto inner = span_of(rows, item);
    const bool rows_are_long = is_one_stretch(rows, item) && inner >= 4 * gap_bytes;
    std::int64_t bytes = 0;
    if (inner > std::ssize(spare) || rows_are_long || !has_only_short_gaps(loops, item)) {
      for (std::int64_t i = 0; i < outer.count; ++i)
        bytes += read_loops(at + i * outer.from, rows, to + i * outer.to * item);
      return bytes;
    }
    const auto batch = outer.from == 0 ? outer.count : (std::ssize(spare) - inner) / outer.from + 1;
    for (std::int64_t i = 0; i < outer.count; i += batch) {
      loops[0].count = std::min(batch, outer.count - i);
      bytes += read_span(at + i * outer.from, loops, spare.data());
      copy_from_bytes(spare.data(), to + i * outer.to * item, loops, item);
    }
    loops[0] = outer;
    return bytes;
  }
};

void visit_stretches(std::int64_t at, std::span<const Stride> loops, std::int64_t item,
                     const std::function<void(std::int64_t, std::int64_t)>& visit) {
  if (has_only_short_gaps(loops, item)) return visit(at, span_of(loops, item));
  for (std::int64_t i = 0; i < loops[0].count; ++i)
    visit_stretches(at + i * loops[0].from, loops.subspan(1), item, visit);
}

struct FlatWriter {
  const WriteBytes& write;
  std::int64_t item;

  void write_loops(std::int64_t at, std::span<const Stride> loops, const std::byte* from) const {
    if (is_one_stretch(loops, item)) return write(at, std::span(from, span_of(loops, item)));
    for (std::int64_t i = 0; i < loops[0].count; ++i)
      write_loops(at + i * loops[0].from, loops.subspan(1), from + i * loops[0].to * item);
  }
};

}  // namespace

Placement Placement::dense(const Shape& shape, std::int64_t item_bytes, std::int64_t offset) {
  auto steps = headrace::pitches(shape);
  for (auto& step : steps) step *= item_bytes;
  return {offset, std::move(steps), item_bytes};
}

std::int64_t read_flat(const ReadBytes& read, const Placement& placement,
                       std::span<const Part> parts, std::byte* to, std::span<std::byte> spare) {
  const FlatReader reader{read, placement.item_bytes,
                          spare.first(std::min<std::size_t>(spare.size(), gather_bytes))};
  std::int64_t bytes = 0;
  for (const auto& part : parts) {
    auto loops = loops_of(part, placement.pitches);
    bytes += reader.read_loops(placement.offset + dot(part.start, placement.pitches), loops,
                               to + part.offset * placement.item_bytes);
  }
  return bytes;
}

void for_each_stretch(const Placement& placement, std::span<const Part> parts,
                      const std::function<void(std::int64_t, std::int64_t)>& visit) {
  for (const auto& part : parts) {
    visit_stretches(placement.offset + dot(part.start, placement.pitches),
                    loops_of(part, placement.pitches), placement.item_bytes, visit);
  }
}

std::int64_t write_flat(const WriteBytes& write, const Placement& dense, const Box& box,
                        const std::byte* from) {
  FlatWriter{write, dense.item_bytes}.write_loops(dense.offset + dot(box.start, dense.pitches),
                                                  loops_of(dense_part(box), dense.pitches), from);
  return element_count(box.extent) * dense.item_bytes;
}

void gather(const std::byte* array, const Placement& placement, std::span<const Part> parts,
            std::byte* to) {
  for (const auto& part : parts) {
    copy_from_bytes(array + placement.offset + dot(part.start, placement.pitches),
                    to + part.offset * placement.item_bytes, loops_of(part, placement.pitches),
                    placement.item_bytes);
  }
}

std::span<std::byte> direct_target(const Placement& placement, std::int64_t bytes,
                                   std::span<const Part> parts, std::byte* to) {
  const auto item = placement.item_bytes;
  if (parts.size() != 1 || element_count(parts[0]) * item != bytes) return {};
  const auto loops = loops_of(parts[0], placement.pitches);
  if (loops.size() != 1 || loops[0].from != item || loops[0].to != 1) return {};
  return {to + parts[0].offset * item, static_cast<std::size_t>(bytes)};
}

}  // namespace headrace::io
