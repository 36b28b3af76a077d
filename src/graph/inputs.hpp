// Builders of inputs from files. An input has the values that its attributes describe, and keeps
// its stored numbers within reach for as long as it is merely selected from or rearranged.
#pragma once

#include "graph/labels.hpp"

namespace headrace::graph {

NodePtr stored_input(const StoredPtr& stored, Compute compute);
/// The same for numbers and attributes that were read in another way.
NodePtr described_input(const NodePtr& raw, const Attributes& attributes);
/// Values with attributes, none of which is applied.
NodePtr described(const NodePtr& values, const Attributes& attributes);
/// The values as they are stored, without coordinates.
NodePtr raw_input(const StoredPtr& stored);

// These take an input, or what was merely selected from one, and throw ProgramError for the rest.
NodePtr raw(const NodePtr& x);
/// The decoded values, which an output then stores as they are.
NodePtr decode_cf(const NodePtr& x);
/// `x["name"]` of a compound input.
NodePtr member(const NodePtr& x, const std::string& name);
/// All the stored numbers of that input.
NodePtr whole_input(const NodePtr& x);
/// What `x` selects from its input, taken of `other` instead. Further axes of that stay at the end.
NodePtr same_selection_of(const NodePtr& x, const NodePtr& other);

/// What an output of x holds: the stored numbers if it stays packed, and else x.
NodePtr as_stored(const NodePtr& x);
/// The same values, but not to be stored packed.
NodePtr as_unpacked(const NodePtr& x);

/// For an error that asks for integers: that `raw` gives them, if decoding made floats of some.
std::string raw_hint(const std::vector<NodePtr>& operands);

/// The inputs from files that these need, each once.
std::vector<StoredPtr> stored_inputs(const std::vector<NodePtr>& roots);

/// Numbers, as a constant if there is one, or else as an array.
NodePtr attribute_numbers(const Attribute& attribute);

/// A group of a file, of which a program can read the attributes. Any other use fails with
/// `refusal`. Its elements are `identity`, by which stamps know it.
NodePtr group_input(const Attributes& attributes, std::string_view identity, std::string refusal);

}  // namespace headrace::graph
