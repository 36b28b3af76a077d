// Every function of the language by its name, for bindings to other languages.
#pragma once

#include <headrace/engine.hpp>

#pragma GCC visibility push(default)
namespace headrace::dynamic {

struct Value;

struct Sequence {
  std::vector<Value> items;
  bool tuple = false;
  std::vector<std::string> fields{};  ///< The names of a named tuple's items.
};

/// The first alternative is Python's None. Numbers are arrays.
struct Value {
  std::variant<std::monostate, Array, std::string, DType, Slice, Ellipsis, Sequence> held{};
};

struct Signature {
  std::string name;  ///< Such as "mean" or "linalg.solve".
  /// With spaces between them: "a?" is optional, those before "/" can only be given by position,
  /// and those after "*" only by name.
  std::string parameters;
  bool gives_array = false;  ///< Whether it is known to, rather than perhaps a tuple.
};

std::vector<Signature> functions();

/// Python's syntax has names too: "operator.add" is `a + b`, "inplace.add" is what `a += b` leaves
/// in a, "getitem" is `a[b]`, and "setitem" is what `a[b] = c` leaves in a.
Value call(std::string_view name, const std::vector<Value>& positional,
           const std::map<std::string, Value>& keywords = {}, const Lookahead& lookahead = {});

}  // namespace headrace::dynamic
#pragma GCC visibility pop
