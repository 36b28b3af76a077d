// Builders of `numpy.fft`'s functions, and of the windows that go with them.
#pragma once
#include "functions/builders.hpp"
#include "functions/fft/fourier_kernel.hpp"

namespace headrace::fn {

/// The operation itself. `length` is that of the real side, if there is one.
NodePtr unscaled_transform(Fourier::Kind kind, const NodePtr& x, std::size_t axis,
                           std::int64_t length);

NodePtr transform(Fourier::Kind kind, const NodePtr& x, const FftOptions& options);
/// A transform from or to real numbers is so along the last of its axes.
NodePtr transform_axes(Fourier::Kind kind, const NodePtr& x, const FftnOptions& options);

/// The least length from this one on that has no prime factors but 2 and these.
std::int64_t next_fast_len(std::int64_t least, std::span<const std::int64_t> odd_primes);
/// The least even length from this one on that has no prime factor above 5.
std::int64_t fast_length(std::int64_t least);

NodePtr fftfreq(std::int64_t n, const NodePtr& spacing);
NodePtr rfftfreq(std::int64_t n, const NodePtr& spacing);
NodePtr fftshift(const NodePtr& x, const Axes& axes);
NodePtr ifftshift(const NodePtr& x, const Axes& axes);
NodePtr hanning(std::int64_t count);
NodePtr hamming(std::int64_t count);

}  // namespace headrace::fn
