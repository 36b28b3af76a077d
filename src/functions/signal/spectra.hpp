// Builders of `scipy.signal`'s spectra, which are the power in each segment of a signal.
#pragma once
#include "functions/builders.hpp"

namespace headrace::fn {

struct Spectra {
  NodePtr frequencies;
  NodePtr times;  ///< Of the segments' middles.
  NodePtr power;
};

Spectra welch(const NodePtr& x, const SpectrumOptions& options);
Spectra spectrogram(const NodePtr& x, const SpectrumOptions& options);

}  // namespace headrace::fn
