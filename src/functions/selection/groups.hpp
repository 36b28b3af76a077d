// Builders of reductions by label, and of histograms, which count labels that they compute.
#pragma once

#include "functions/builders.hpp"
#include "functions/evaluator.hpp"

namespace headrace::fn {

/// An array and its labels, which have been checked.
struct Grouping {
  Grouping(const NodePtr& x, const NodePtr& given, const GroupOptions& options,
           Evaluator& evaluator);

  std::size_t first_axis() const;
  /// Takes a result that has so many axes of its own, then one for the groups, and then those that
  /// are kept. It puts the groups in the place of the first labelled axis, and labels them.
  NodePtr arranged(const NodePtr& result, std::size_t leading, Units units) const;

  NodePtr values;
  NodePtr labels;  ///< They broadcast against the values.
  AxisSet axes;    ///< Those that are labelled.
  std::int64_t size;
};

/// `name` is sum, mean, min, max, std, var or count.
NodePtr group(std::string_view name, const NodePtr& x, const NodePtr& labels,
              const GroupOptions& options, Evaluator& evaluator);

/// If x is all the labels of a kernel that knows their number, in any shape.
std::optional<std::int64_t> largest_label(NodePtr x);

// These two skip the labels that are not below `size`, as they do negative ones.

/// How often each label occurs, or the sum of its `weights` unless those are null.
NodePtr count_labels(const NodePtr& labels, std::int64_t size, const NodePtr& weights);
/// `name` is min or max. A label that does not occur gets the dtype's other end.
NodePtr group_extreme(std::string_view name, const NodePtr& x, const NodePtr& labels,
                      std::int64_t size);

NodePtr bincount(const NodePtr& x, const NodePtr& weights, std::int64_t least_length,
                 Evaluator& evaluator);

/// The bins along one axis: either their edges, or so many even ones.
struct Bins {
  std::int64_t count = 10;
  NodePtr edges{};
  NodePtr low{};  ///< These two are by default the ends of the values.
  NodePtr high{};
};

struct Histogram {
  NodePtr counts;
  std::vector<NodePtr> edges;
};

/// Over as many axes as there are arrays of values. With several, counts are float64.
Histogram histogram(const std::vector<NodePtr>& values, const std::vector<Bins>& bins,
                    const NodePtr& weights, bool density);

/// The average, and the sum of the weights, which may be null.
std::pair<NodePtr, NodePtr> average(const NodePtr& x, const NodePtr& weights,
                                    const ReduceOptions& options);
NodePtr ptp(const NodePtr& x, const ReduceOptions& options);

}  // namespace headrace::fn
