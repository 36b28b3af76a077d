// Gustafsson's way to start a filter that runs forwards and backwards (IEEE Transactions on Signal
// Processing 44, 1996). Both runs start from the delays with which their order matters least.
#include <cfloat>
#include <cmath>

#include "core/errors.hpp"
#include "functions/linalg/decompositions.hpp"
#include "functions/linalg/matrices.hpp"
#include "functions/linalg/products.hpp"
#include "functions/numpy/layout.hpp"
#include "functions/numpy/scan.hpp"
#include "functions/signal/filtering.hpp"

namespace headrace::fn {
namespace {

/// After how many samples the delays have died away, far below rounding. It is `most` if they have
/// not by then, or within the million that are tried.
std::int64_t ringing_length(const Transfer& filter, std::int64_t most) {
  const auto order = filter.order();
  std::vector<double> delays(order + 1);
  delays[0] = 1;
  double peak = 0;
  for (std::int64_t length = 0; length < std::min<std::int64_t>(most, 1 << 20); ++length) {
    const double output = delays[0];
    double left = 0;
    for (std::int64_t k = 0; k < order; ++k)
      left += std::abs(delays[k] = delays[k + 1] - filter.a[k + 1] * output);
    peak = std::max(peak, std::abs(output));
    if (!std::isfinite(peak * peak))
      fail<ProgramError>("the filter is unstable: its response grows without bound");
    if (left < DBL_EPSILON * DBL_EPSILON * peak) return std::min(most, length + order);
  }
  return most;
}

}  // namespace

NodePtr filtfilt_by_gustafsson(const Transfer& filter, const NodePtr& x, std::int64_t axis,
                               std::optional<std::int64_t> response_length) {
  const auto length = x->shape[normal_axis(axis, x->shape.size())];
  const auto order = filter.order();
  if (order > Scan::most_delays)
    fail<ProgramError>("with method='gust' the order is at most {}, not {}", Scan::most_delays,
                       order);
  if (response_length.value_or(1) < 1)
    fail<ProgramError>("irlen must be positive, not {}", *response_length);
  auto exact = filter;
  exact.dtype = DType::float64;
  const auto forth = [&](const NodePtr& lines) { return Term(lfilter(exact, lines, -1)); };
  const auto back = [&](const NodePtr& lines) { return Term(flip(forth(flip(lines, -1)), -1)); };
  const auto lines = moveaxis(without_labels(x), {axis}, {-1});
  Term result = back(forth(lines));
  if (order > 0 && element_count(x->shape) > 0) {
    const auto ringing = ringing_length(filter, length);
    auto reach = ringing;
    if (response_length && *response_length < ceil_div(length, 2))
      reach = std::min(reach, *response_length);
    if (2 * reach >= length) reach = length;
    // A row for each delay: what it adds to the first run, and what the second makes of that.
    auto feedback = exact;
    std::ranges::fill(feedback.b, 0);
    feedback.b[0] = 1;
    const Term once = kept(lfilter(feedback, eye(order, reach, 0, DType::float64), -1));
    const Term twice = kept(back(once));
    const auto corrected = [&](bool is_start, const NodePtr& gaps,
                               const NodePtr& gains) -> NodePtr {
      const auto end_of = [&](const NodePtr& all, std::int64_t count) {
        return Term(index(all, {Ellipsis{}, is_start ? Slice{0, count} : Slice{-count}}));
      };
      // What lies further in has died away before it reaches this end.
      const auto near = end_of(lines, reach + ringing);
      const auto mismatch = end_of(forth(back(near)) - back(forth(near)), reach);
      return end_of(result, reach) +
             matmul(matmul(mismatch, pinv(gaps, number(DBL_EPSILON))), gains);
    };
    const auto gaps = twice - once;
    const auto end_gaps = 0 - Term(flip(gaps, -1));
    result = reach == length ? corrected(true, concatenate({gaps, end_gaps}, 0),
                                         concatenate({twice, flip(once, -1)}, 0))
                             : concatenate({corrected(true, gaps, twice),
                                            index(result, {Ellipsis{}, Slice{reach, -reach}}),
                                            corrected(false, end_gaps, flip(once, -1))},
                                           -1);
  }
  return with_axes_of(cast(moveaxis(result, {-1}, {axis}), filtered_dtype(filter.dtype, x)), *x);
}

}  // namespace headrace::fn
