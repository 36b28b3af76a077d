// Changes that are made in place, to the elements that parts have put in a buffer.
#pragma once

#include "core/geometry/region.hpp"
#include "core/types/dtype.hpp"

namespace headrace::io {

void swap_bytes(std::span<const Part> parts, std::byte* buffer, DType dtype);

/// Makes every byte but 0 a 1, as kernels expect of booleans.
void normalise_booleans(std::span<const Part> parts, std::byte* buffer);

/// The least dtype but float16 that holds every value of both, if there is one.
std::optional<DType> common_exact_dtype(DType a, DType b);
/// Whether `widen` takes these: where NumPy calls the cast safe, unless it is to float16.
bool can_widen(DType from, DType to);
/// Each element is found at the start of the place that it will fill.
void widen(std::span<const Part> parts, std::byte* buffer, DType from, DType to);

}  // namespace headrace::io
