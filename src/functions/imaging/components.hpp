// Connected components of a mask of any size.
//
// A first pass finds those within each cell of a fixed grid, and records what lies on the cells'
// faces. The host unites them across faces, in a table that spills. A second pass finds each cell's
// components again, which is quicker than storing them, and looks up what they become.
#pragma once

#include "functions/evaluator.hpp"
#include "functions/ndimage/filters.hpp"

namespace headrace::fn {

class Components {
 public:
  /// The structure has three elements along each axis, and is symmetric about its centre.
  Components(const NodePtr& mask, const Weights& structure, Evaluator& evaluator);

  std::int64_t count() const { return count_; }
  /// From 1 in the order of their first elements, as int32 or int64. The background is 0.
  NodePtr labels(DType dtype) const;

 private:
  struct Records;

  NodePtr summaries(std::int64_t capacity) const;
  std::int64_t likely_words(Evaluator& evaluator) const;
  Records recorded(Evaluator& evaluator) const;
  void unite(const Records& records, Evaluator& evaluator);
  template <class Settings>
  Settings settings(std::int64_t capacity) const;

  NodePtr mask_;
  Shape cell_;
  Shape cells_;
  std::array<std::uint64_t, 2> links_{};
  bool joins_rows_ = false;
  std::int64_t count_ = 0;
  NodePtr numbers_;  ///< For each cell, 0 and then the label of each of its components.
  Shape starts_;     ///< Of each cell's numbers, and then their end.
};

/// The neighbours that differ along at most `connectivity` axes.
Weights binary_structure(std::int64_t rank, std::int64_t connectivity);

}  // namespace headrace::fn
