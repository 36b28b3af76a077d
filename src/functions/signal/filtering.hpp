// Builders of `scipy.signal`'s filters.
#pragma once

#include "functions/evaluator.hpp"

namespace headrace::fn {

/// A filter by the coefficients of its numerator and its denominator.
struct Transfer {
  /// Throws ProgramError.
  Transfer(const NodePtr& numerator, const NodePtr& denominator, Evaluator& evaluator);

  std::int64_t order() const { return std::ssize(b) - 1; }
  /// The delays after an input of ones for ever.
  std::vector<double> steady_delays() const;

  std::vector<double> b;
  std::vector<double> a;  ///< As long as `b`. It starts with 1.
  DType dtype;
};

DType filtered_dtype(DType coefficients, const NodePtr& x);

NodePtr lfilter(const Transfer& filter, const NodePtr& x, std::int64_t axis);
/// From given delays. It also gives those at the end.
std::array<NodePtr, 2> lfilter(const Transfer& filter, const NodePtr& x, std::int64_t axis,
                               const NodePtr& delays);
NodePtr filtfilt(const Transfer& filter, const NodePtr& x, const FiltfiltOptions& options);
/// Without padding. What the delays add after `response_length` samples is left out.
NodePtr filtfilt_by_gustafsson(const Transfer& filter, const NodePtr& x, std::int64_t axis,
                               std::optional<std::int64_t> response_length);

NodePtr sosfilt(const NodePtr& sos, const NodePtr& x, std::int64_t axis, Evaluator& evaluator);
NodePtr sosfiltfilt(const NodePtr& sos, const NodePtr& x, const FiltfiltOptions& options,
                    Evaluator& evaluator);
NodePtr resample_poly(const NodePtr& x, std::int64_t up, std::int64_t down,
                      const ResampleOptions& options);

}  // namespace headrace::fn
