// NumPy's functions that rearrange arrays, and that run along an axis. An axis that is left empty
// means the flattened array.
#pragma once

#include <headrace/engine.hpp>
#include <headrace/options.hpp>

#pragma GCC visibility push(default)
namespace headrace {

Array transpose(const Array& x, const Axes& axes = {});
Array swapaxes(const Array& x, std::int64_t first, std::int64_t second);
Array moveaxis(const Array& x, const Shape& source, const Shape& destination);
Array flip(const Array& x, const Axes& axis = {});
Array roll(const Array& x, const Shape& shift, const Axes& axis = {});
Array broadcast_to(const Array& x, const Shape& shape);
Array concatenate(const std::vector<Array>& arrays, std::optional<std::int64_t> axis = 0);
Array stack(const std::vector<Array>& arrays, std::int64_t axis = 0);
Array repeat(const Array& x, const Array& repeats, std::optional<std::int64_t> axis = {},
             const Lookahead& lookahead = {});
Array tile(const Array& x, const Shape& repeats);
Array pad(const Array& x, const std::vector<Padding>& widths, Boundary mode = Boundary::constant,
          const Array& constant_values = 0);

Array diff(const Array& x, std::int64_t order = 1, std::int64_t axis = -1);
/// Along one axis. The spacing is a number, or the coordinates.
Array gradient(const Array& x, std::int64_t axis, const Array& spacing = 1.0,
               std::int64_t edge_order = 1);
Array cumsum(const Array& x, std::optional<std::int64_t> axis = {},
             std::optional<DType> dtype = {});
Array cumprod(const Array& x, std::optional<std::int64_t> axis = {},
              std::optional<DType> dtype = {});

}  // namespace headrace
#pragma GCC visibility pop
