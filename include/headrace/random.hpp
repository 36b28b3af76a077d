// Random arrays, which take no memory. A value depends on the seed and on its number in C order.
// Parameters may be arrays, which are broadcast.
#pragma once

#include <headrace/array.hpp>

#pragma GCC visibility push(default)
namespace headrace::random {

Array uniform(const Array& low, const Array& high, const RandomOptions& options = {});
Array normal(const Array& loc, const Array& scale, const RandomOptions& options = {});
/// The exponential of `normal`.
Array lognormal(const Array& mean, const Array& sigma, const RandomOptions& options = {});
/// A run throws InputError where an array's `lam` is negative, NaN or above 1e15.
Array poisson(const Array& lam, const RandomOptions& options = {});
/// In [low, high). The bounds are numbers.
Array integers(const Array& low, const Array& high, const RandomOptions& options = {});

}  // namespace headrace::random
#pragma GCC visibility pop
