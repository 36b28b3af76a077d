// Indexing at random into an array that does not fit in memory, with a few streaming passes.
//
// The array is cut into cells that fit, and the indices into runs that fit. Each run is put in the
// order of its cells, and stored. What concerns one cell is then a stretch of each run, so every
// cell is visited once.
#pragma once

#include "graph/kernel.hpp"

namespace headrace::graph {

/// Whether, within these limits, an array of so many items has few enough cells that the stretches
/// are worth reading.
bool can_partition(std::int64_t length, std::int64_t item_bytes, const Limits& limits);

/// The rows of a matrix that `indices` names, which has one axis.
NodePtr take_by_partition(const NodePtr& rows, const NodePtr& indices, const Limits& limits);

/// As `Search`, for keys with one axis. `search` makes that node for a sample of the table.
NodePtr search_by_partition(const NodePtr& table, const NodePtr& keys, Search how,
                            const Limits& limits,
                            const std::function<NodePtr(const NodePtr& sample)>& search);

/// One result for each label. `values` has one axis, with as many elements as `labels`, or just
/// one.
NodePtr reduce_by_partition(const Reduce& how, const NodePtr& values, const NodePtr& labels,
                            const Limits& limits);

}  // namespace headrace::graph
