#include "io/arrays/memory.hpp"

#include "io/chunked/flat.hpp"

namespace headrace::io {

Layout memory_layout(DType dtype, Shape shape) {
  return {.dtype = dtype, .shape = std::move(shape), .in_memory = true, .label = "memory"};
}

std::int64_t MemorySource::read(const Region& region, std::byte* to, std::span<std::byte> /*spare*/,
                                Route /*route*/) const {
  gather(memory_.data(), Placement::dense(layout_.shape, width(layout_.dtype)), region.parts, to);
  return 0;
}

std::int64_t MemorySink::write(const Shape& space, const Box& box, const std::byte* from,
                               std::span<std::byte> /*spare*/) {
  const auto steps = pitches(space);
  auto loops = loops_of(dense_part(box), steps);
  for (auto& loop : loops) std::swap(loop.from, loop.to);
  copy_strided(from, data_ + dot(box.start, steps) * item_bytes_, loops, item_bytes_);
  return 0;
}

MemoryPart::MemoryPart(std::byte* array, const Layout& whole, const Box& box)
    : whole_(whole.shape),
      layout_(memory_layout(whole.dtype, box.extent)),
      first_(array + dot(box.start, pitches(whole_)) * width(whole.dtype)) {}

std::int64_t MemoryPart::read(const Region& region, std::byte* to, std::span<std::byte> /*spare*/,
                              Route /*route*/) const {
  gather(first_, Placement::dense(whole_, width(layout_.dtype)), region.parts, to);
  return 0;
}

std::int64_t MemoryPart::write(const Shape& /*space*/, const Box& box, const std::byte* from,
                               std::span<std::byte> spare) {
  return MemorySink(first_, layout_.dtype).write(whole_, box, from, spare);
}

}  // namespace headrace::io
