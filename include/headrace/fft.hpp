// `numpy.fft`, and the windows that go with it.
#pragma once

#include <headrace/array.hpp>
#include <headrace/options.hpp>

#pragma GCC visibility push(default)
namespace headrace {

Array fft(const Array& x, const FftOptions& options = {});
Array ifft(const Array& x, const FftOptions& options = {});
Array rfft(const Array& x, const FftOptions& options = {});
Array irfft(const Array& x, const FftOptions& options = {});

// By default over the last two axes.
Array fft2(const Array& x, const FftnOptions& options = {});
Array ifft2(const Array& x, const FftnOptions& options = {});
Array rfft2(const Array& x, const FftnOptions& options = {});
Array irfft2(const Array& x, const FftnOptions& options = {});

// By default over all axes, or as many of the last as `s` has lengths.
Array fftn(const Array& x, const FftnOptions& options = {});
Array ifftn(const Array& x, const FftnOptions& options = {});
Array rfftn(const Array& x, const FftnOptions& options = {});
Array irfftn(const Array& x, const FftnOptions& options = {});

Array fftfreq(std::int64_t n, const Array& spacing = 1.0);
Array rfftfreq(std::int64_t n, const Array& spacing = 1.0);
Array fftshift(const Array& x, const Axes& axes = {});
Array ifftshift(const Array& x, const Axes& axes = {});
Array hanning(std::int64_t count);
Array hamming(std::int64_t count);

}  // namespace headrace
#pragma GCC visibility pop
