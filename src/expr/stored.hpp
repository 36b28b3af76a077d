// Builders of inputs from files, and of what is taken from them before anything is computed.
#pragma once

#include "expr/node.hpp"

namespace headrace::expr {

/// The values as they are stored. It warns if they are packed.
NodePtr stored_input(const StoredPtr& stored);

/// The input that `x` is a view of, or null.
StoredPtr stored_under(const NodePtr& x);

/// `x["name"]` of a compound input, or of a view of one.
NodePtr member(const NodePtr& x, const std::string& name);

/// The view `x` of an input, taken of `other` instead. Further axes of that stay at the end.
NodePtr same_view_of(const NodePtr& x, const NodePtr& other);

/// Numbers, as a constant if there is one, or else as an array.
NodePtr attribute_numbers(const Attribute& attribute);

}  // namespace headrace::expr
