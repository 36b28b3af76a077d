// Builders of what is asked of a series along one axis, which is by default that of time.
#pragma once

#include "functions/climate/kernels.hpp"
#include "functions/evaluator.hpp"

namespace headrace::fn {

/// The one that is given, or else the first whose coordinate is times, or else the first.
std::size_t series_axis(const NodePtr& x, std::optional<std::int64_t> axis);

/// `statistic` is sum, mean, min, max, std, var, median or count.
NodePtr rolling(std::string_view statistic, const NodePtr& x, const RollingWindow& window);
NodePtr resample(std::string_view statistic, const NodePtr& x, std::size_t axis,
                 std::string_view frequency, bool skips_nan, Evaluator& evaluator);
NodePtr sliding_window_view(const NodePtr& x, const Shape& lengths, const Axes& axes);

/// How many in a row have been true, up to each element.
NodePtr run_length(const NodePtr& x, std::size_t axis);
/// A NaN takes the last other value, if that is at most `limit` elements back.
NodePtr fill_forward(const NodePtr& x, std::size_t axis, std::optional<std::int64_t> limit);

/// The slope and the intercept. Without `times`, they are the coordinate or else the indices.
std::array<NodePtr, 2> trend(const NodePtr& x, std::size_t axis, const NodePtr& times);

}  // namespace headrace::fn
