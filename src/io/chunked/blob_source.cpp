#include "io/chunked/convert.hpp"
#include "io/chunked/sources.hpp"

namespace headrace::io {

BlobSource::BlobSource(ArrayFormat array) : array_(std::move(array)) {
  if (!array_.fill.empty()) return;
  array_.fill.resize(width(layout().dtype));
  array_.fill_placement = {0, Shape(layout().shape.size()), width(layout().dtype)};
}

std::int64_t BlobSource::read(const Region& region, std::byte* to, std::span<std::byte> spare,
                              Route route) const {
  std::int64_t stored = 0;
  try {
    stored = read_stored(region, to, spare, route);
  } catch (const InputError& error) {
    check_unchanged();
    fail<InputError>("{}: {}", layout().label, error.what());
  }
  if (array_.swapped) swap_bytes(region.parts, to, layout().dtype);
  if (layout().dtype == DType::boolean) normalise_booleans(region.parts, to);
  return stored;
}

void BlobSource::fill(std::span<const Part> parts, std::byte* to) const {
  gather(array_.fill.data(), array_.fill_placement, parts, to);
}

}  // namespace headrace::io
