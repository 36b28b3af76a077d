#include "io/formats/hdf5/write/sinks.hpp"

#include <algorithm>

#include "core/geometry/grid.hpp"
#include "io/chunked/flat.hpp"
#include "io/chunked/mapping.hpp"
#include "io/formats/hdf5/driver.hpp"

namespace headrace::io::hdf5 {
std::int64_t Target::offset(std::string_view label) const {
  return check<ResourceError>(static_cast<std::int64_t>(H5Dget_offset(id())), label);
}

std::int64_t Target::place(const Shape& origin, std::int64_t bytes, std::string_view label) const {
  const Lock lock;
  const auto offset = place_chunk(id(), origin, bytes, label);
  return kept != nullptr ? kept->note({number, dot(origin, pitches(box.extent)), offset, bytes})
                         : offset;
}

void place_again(const std::vector<Target>& targets, std::string_view label) {
  if (targets.empty()) return;
  if (targets[0].kept == nullptr) return;
  while (const auto* place = targets[0].kept->awaited()) {
    const auto& target = targets.at(place->dataset);
    target.place(unravel(place->first, target.box.extent), place->bytes, label);
  }
}

std::unique_ptr<Sink> make_sink(const std::vector<Target>& targets, const OutputArray& dataset,
                                const std::string& label) {
  if (dataset.chunks.empty()) {
    std::vector<OutputExtent> extents;
    for (const auto& target : targets) {
      if (const auto bytes = byte_count(target.box.extent, dataset.dtype); bytes > 0)
        extents.push_back({target, target.offset(label), bytes});
    }
    return contiguous_sink(extents, dataset);
  }
  // libhdf5 only finds each chunk a place.
  return chunk_sink(dataset, [targets, label](Shape origin, Bytes encoded) {
    const auto start_of = [](const Target& each) -> const Shape& { return each.box.start; };
    const auto& target = *std::prev(std::ranges::upper_bound(targets, origin, {}, start_of));
    std::ranges::transform(origin, target.box.start, origin.begin(), std::minus<>());
    const auto offset = target.place(origin, std::ssize(encoded), label);
    target.values().write(offset, encoded);
    if (target.checksums() != nullptr) target.checksums()->add(offset, encoded);
  });
}

}  // namespace headrace::io::hdf5
