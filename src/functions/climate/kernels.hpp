// The kernels of the functions in this folder. No input is empty, and none keeps its labels.
#pragma once

#include "functions/builders.hpp"

namespace headrace::fn {

struct RollingWindow {
  std::size_t axis = 0;
  std::int64_t length = 1;
  std::int64_t ahead = 0;  ///< How many of its elements lie after its own index.
  std::int64_t least = 1;  ///< With fewer that are not NaN, the result is NaN.
  double ddof = 0;
};
/// The sum, mean, min, max, var or std, of float32 or float64.
NodePtr rolling_statistic(std::string_view name, const NodePtr& x, const RollingWindow& window);
/// Every whole window along an axis, on a new last axis. It takes any dtype but complex128.
NodePtr every_window(const NodePtr& x, std::size_t axis, std::int64_t length);

/// For float32 or float64, the last that was not NaN. For bool, how many in a row have been true.
NodePtr carried_on(const NodePtr& x, std::size_t axis);

/// See ranks.inc. The keys are uint32 or uint64, and the shares float64.
NodePtr selected_ranks(const NodePtr& keys, const NodePtr& shares, std::int64_t window);

/// For each index of a result along one axis, some of the input's indices and their weights.
struct WeightLists {
  Shape starts{0};  ///< With one more, for the end.
  Shape indices{};
  std::vector<double> weights{};

  std::int64_t count() const { return std::ssize(starts) - 1; }
  void add(std::int64_t index, double weight) {
    indices.push_back(index);
    weights.push_back(weight);
  }
  void end_list() { starts.push_back(std::ssize(indices)); }
};
/// Over the last two axes of float32 or float64. Where nothing counts, the result is NaN.
NodePtr remapped(const NodePtr& x, const WeightLists& rows, const WeightLists& columns,
                 bool skips_nan);

}  // namespace headrace::fn
