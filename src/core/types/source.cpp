#include "core/types/source.hpp"

#include "core/geometry/grid.hpp"
#include "core/geometry/view.hpp"

#include <headrace/error.hpp>

namespace headrace {

void Source::identify(Digest& digest) const {
  const auto& shape = layout().shape;
  if (element_count(shape) == 0) return;
  const auto item = width(layout().dtype);
  const auto block = leading_box(shape, 256 * KiB / item);
  const auto grid = Grid::regular(shape, block);
  std::vector<std::byte> values(element_count(block) * item);
  std::vector<std::byte> spare(layout().spare_bytes);
  for (std::int64_t i = 0; i < grid.count(); ++i) {
    const auto box = grid.cell(unravel(i, grid.cells()));
    read(View(shape).region(box), values.data(), spare, Route::cached);
    digest.add_bytes(std::span(values).first(element_count(box.extent) * item));
  }
}

void Sink::write_encoded(const Shape& /*origin*/, std::span<const std::byte> /*chunk*/) {
  throw Error("internal error: this output takes no encoded chunks");
}

}  // namespace headrace
