// Builders of `scipy.signal`'s spectra, which are the power in each segment of a signal.
#pragma once
#include "functions/builders.hpp"

namespace headrace::fn {

struct Spectra {
  NodePtr frequencies;
  NodePtr times;  ///< Of the middles of a spectrogram's segments.
  NodePtr power;
};

/// Its window is held whole.
constexpr std::int64_t longest_segment = 1 << 24;

/// Less its mean, or its straight line.
NodePtr detrend(const NodePtr& x, std::int64_t axis, bool is_linear);
NodePtr hilbert(const NodePtr& x, std::optional<std::int64_t> length, std::int64_t axis);

Spectra welch(const NodePtr& x, const SpectrumOptions& options);
Spectra csd(const NodePtr& x, const NodePtr& y, const SpectrumOptions& options);
Spectra coherence(const NodePtr& x, const NodePtr& y, const SpectrumOptions& options);
enum class SpectrogramMode : std::uint8_t { psd, complex, magnitude, angle, phase };
Spectra spectrogram(const NodePtr& x, const SpectrumOptions& options,
                    SpectrogramMode mode = SpectrogramMode::psd);

}  // namespace headrace::fn
