// Changes that are made in place, to the elements that parts have put in a buffer.
#pragma once

#include "core/dtype.hpp"
#include "core/region.hpp"

namespace headrace::storage {

void swap_bytes(std::span<const Part> parts, std::byte* buffer, DType dtype);

/// Makes every byte but 0 a 1, as kernels expect of booleans.
void normalise_booleans(std::span<const Part> parts, std::byte* buffer);

/// Whether `widen` takes these: integers, float32 and float64, where NumPy calls the cast safe.
bool can_widen(DType from, DType to);
/// Each element is found at the start of the place that it will fill.
void widen(std::span<const Part> parts, std::byte* buffer, DType from, DType to);

}  // namespace headrace::storage
