#include <headrace/fft.hpp>

#include "engine/access.hpp"
#include "functions/fft/transforms.hpp"

namespace headrace {
namespace {

using Way = fn::Fourier::Kind;

Array along_one(Way way, const Array& x, const FftOptions& options) {
  return wrap(fn::transform(way, node_of(x), options));
}

Array along_several(Way way, const Array& x, FftnOptions options, const Axes& otherwise = {}) {
  if (!options.axes.listed) options.axes = otherwise;
  return wrap(fn::transform_axes(way, node_of(x), options));
}

}  // namespace

Array fft(const Array& x, const FftOptions& options) { return along_one(Way::forward, x, options); }
Array ifft(const Array& x, const FftOptions& options) {
  return along_one(Way::inverse, x, options);
}
Array rfft(const Array& x, const FftOptions& options) {
  return along_one(Way::from_real, x, options);
}
Array irfft(const Array& x, const FftOptions& options) {
  return along_one(Way::to_real, x, options);
}

Array fft2(const Array& x, const FftnOptions& options) {
  return along_several(Way::forward, x, options, {-2, -1});
}
Array ifft2(const Array& x, const FftnOptions& options) {
  return along_several(Way::inverse, x, options, {-2, -1});
}
Array rfft2(const Array& x, const FftnOptions& options) {
  return along_several(Way::from_real, x, options, {-2, -1});
}
Array irfft2(const Array& x, const FftnOptions& options) {
  return along_several(Way::to_real, x, options, {-2, -1});
}

Array fftn(const Array& x, const FftnOptions& options) {
  return along_several(Way::forward, x, options);
}
Array ifftn(const Array& x, const FftnOptions& options) {
  return along_several(Way::inverse, x, options);
}
Array rfftn(const Array& x, const FftnOptions& options) {
  return along_several(Way::from_real, x, options);
}
Array irfftn(const Array& x, const FftnOptions& options) {
  return along_several(Way::to_real, x, options);
}

Array fftfreq(std::int64_t n, const Array& spacing) {
  return wrap(fn::fftfreq(n, node_of(spacing)));
}
Array rfftfreq(std::int64_t n, const Array& spacing) {
  return wrap(fn::rfftfreq(n, node_of(spacing)));
}
Array fftshift(const Array& x, const Axes& axes) { return wrap(fn::fftshift(node_of(x), axes)); }
Array ifftshift(const Array& x, const Axes& axes) { return wrap(fn::ifftshift(node_of(x), axes)); }
Array hanning(std::int64_t count) { return wrap(fn::hanning(count)); }
Array hamming(std::int64_t count) { return wrap(fn::hamming(count)); }

}  // namespace headrace
