// Statistics of the elements that have each of some labels. Each is a reduction by label, so all
// that a program asks for share a pass.
#pragma once

#include "functions/evaluator.hpp"

namespace headrace::fn {

class Regions {
 public:
  /// Without labels there is one region of all elements, and without an index one of those whose
  /// label is positive. Results have the shape of the index.
  Regions(Shape shape, const NodePtr& labels, const NodePtr& index, Evaluator& evaluator);

  NodePtr count() const;
  NodePtr sum(const NodePtr& x) const;
  Term mean(const NodePtr& x) const;
  NodePtr variance(const NodePtr& x) const;
  /// `name` is min or max. A label that does not occur gets 0.
  NodePtr extreme(std::string_view name, const NodePtr& x) const;
  /// The index of the first such element, along one more axis.
  NodePtr position(std::string_view name, const NodePtr& x) const;
  NodePtr median(const NodePtr& x, Evaluator& evaluator) const;
  /// How often each of the bins from 0 up to `count` occurs, along one more axis.
  NodePtr histogram(const NodePtr& bins, std::int64_t count) const;
  /// Each element's index along an axis.
  NodePtr indices(std::size_t axis) const;

 private:
  NodePtr sums_in_slots(const NodePtr& x) const;
  /// Each element's own entry of a table with one for each slot.
  Term spread(const NodePtr& table) const;
  NodePtr picked(const NodePtr& table) const;

  Shape shape_;
  NodePtr slots_;  ///< Of each element. It is skipped unless that is from 0 to below `size_`.
  std::int64_t size_ = 1;
  NodePtr picks_;  ///< The slot of each element of the index.
};

}  // namespace headrace::fn
