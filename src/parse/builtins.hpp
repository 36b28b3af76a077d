// The names that every program knows: NumPy's functions, constants and dtypes.
#pragma once

#include "functions/registry/registry.hpp"

namespace headrace::parse {

using fn::Arguments, fn::AttributeTable, fn::Call, fn::Callable, fn::Module, fn::None, fn::Sequence,
    fn::Value;
using fn::list_of, fn::tuple_of;
using graph::NodePtr;

/// By its name in NumPy, or with the prefix of a module.
std::optional<Value> find_builtin(std::string_view name);
/// By a name that stands alone, which may also be a module's or one of SciPy's.
std::optional<Value> find_bare(std::string_view name);

/// The functions of a module, without its prefix.
std::vector<std::string> names_in(const Module& module);

/// What to add to the message about an unknown name: the nearest of the built-in names and these
/// others, or why it is missing.
std::string advice_on(std::string_view name, std::vector<std::string> names);

}  // namespace headrace::parse
