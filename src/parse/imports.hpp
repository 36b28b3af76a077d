#pragma once

#include "parse/cursor.hpp"
#include "parse/scope.hpp"

namespace headrace::parse {

/// The names of the modules are always there, so all that an import can add is another name for
/// one.
void read_import(Cursor& cursor, Scope& scope);

}  // namespace headrace::parse
