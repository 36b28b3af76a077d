// What Python's syntax does with values: attributes, subscripts, calls and operators.
#pragma once

#include "parse/builtins.hpp"

namespace headrace::parse {

Value attribute(const Value& object, std::string_view name);
Value subscript(const Value& object, const Value& index, fn::Evaluator& evaluator);
/// What the object is after `object[index] = value`.
Value assigned(const Value& object, const Value& index, const Value& value,
               fn::Evaluator& evaluator);
/// As a condition. An array of one element is computed at once.
bool truth_of(const Value& value, fn::Evaluator& evaluator);
/// Python's `value in items`, for what is known before the run.
bool is_among(const Value& value, const Value& items);
/// Throws if it is a function of the registry that lacks one of the call's keywords.
void check_keywords(const Value& function, const Call& call);
Value invoke(const Value& function, Call call);
/// `name` is that of the operator's function.
Value binary(std::string_view name, const Value& a, const Value& b);

}  // namespace headrace::parse
