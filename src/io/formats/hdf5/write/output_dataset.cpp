#include "io/formats/hdf5/write/output_dataset.hpp"

#include <fmt/ranges.h>

#include <utility>

#include "core/errors.hpp"
#include "io/chunked/mapping.hpp"

namespace headrace::io::hdf5 {

std::optional<FillValue> OutputDataset::fill() const {
  if (!is_computed()) return std::nullopt;
  if (const auto given = given_fill(attributes, dtype)) return given;
  // With a fill value, netCDF's readers would take 255 in bytes for missing.
  const bool is_float = dtype == DType::float32 || dtype == DType::float64;
  const bool wants =
      is_float ? model != Model::hdf5 || unlimited.any() : is_integer(dtype) && unlimited.any();
  return wants ? std::optional(default_fill(dtype)) : std::nullopt;
}

std::vector<Box> cut_into_shards(const OutputDataset& dataset, std::int64_t most) {
  if (dataset.bytes() == 0) return {};
  std::vector<Box> boxes{Box::whole(dataset.shape)};
  // An axis leaves shards over for the next only if it is cut at every chunk.
  for (std::size_t axis = 0; axis < dataset.shape.size() && most > 1; ++axis) {
    const auto unit = dataset.chunks.empty() ? 1 : dataset.chunks[axis];
    const auto units = ceil_div(dataset.shape[axis], unit);
    const auto count = std::min(most, units);
    const auto start_of = [&](std::int64_t i) {
      return std::min(dataset.shape[axis], even_start(units, count, i) * unit);
    };
    for (auto box : std::exchange(boxes, {})) {
      for (std::int64_t i = 0; i < count; ++i) {
        box.start[axis] = start_of(i);
        box.extent[axis] = start_of(i + 1) - start_of(i);
        boxes.push_back(box);
      }
    }
    most /= count;
  }
  if (boxes.size() == 1) boxes.clear();
  return boxes;
}

}  // namespace headrace::io::hdf5
