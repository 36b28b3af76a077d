#include "io/chunked/convert.hpp"
#include "io/chunked/sources.hpp"
#include "io/remote/download.hpp"

namespace headrace::io {

BlobSource::BlobSource(ArrayFormat array) : array_(std::move(array)) {
  array_.layout.is_remote = array_.blob->is_remote();
  if (!array_.fill.empty()) return;
  array_.fill.resize(width(layout().dtype));
  array_.fill_placement = {0, Shape(layout().shape.size()), width(layout().dtype)};
}

std::int64_t BlobSource::read(const Region& region, std::byte* to, std::span<std::byte> spare,
                              Route route) const {
  std::int64_t stored = 0;
  try {
    const auto ordered = order_all(region);
    stored = read_stored(region, to, spare, route);
  } catch (const InputError& error) {
    if (!layout().is_remote) check_unchanged();
    fail<InputError>("{}: {}", layout().label, error.what());
  }
  if (array_.swapped) swap_bytes(region.parts, to, layout().dtype);
  if (layout().dtype == DType::boolean) normalise_booleans(region.parts, to);
  return stored;
}

std::shared_ptr<const Needs> BlobSource::order_all(const Region& region) const {
  if (!layout().is_remote) return nullptr;
  const auto needs = std::make_shared<Needs>();
  foresee(region, *needs);
  order(std::array{needs.get()});
  if (needs->is_complete()) return needs;
  needs->await_indexes();
  *needs = {.held = std::move(needs->held)};
  foresee(region, *needs);
  order(std::array{needs.get()});
  return needs;
}

void BlobSource::fill(std::span<const Part> parts, std::byte* to) const {
  gather(array_.fill.data(), array_.fill_placement, parts, to);
}

}  // namespace headrace::io
