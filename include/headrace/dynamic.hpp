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
  /// As in Python: "a, axis=-1, *, keepdims=False". They end in " -> tuple" if the function gives
  /// several arrays, or in " -> any" if that depends on the arguments.
  std::string parameters;
  std::string summary;  ///< What it gives.
};

std::vector<Signature> functions();

/// Python's syntax has names too: "operator.add" is `a + b`, "inplace.add" is what `a += b` leaves
/// in a, "getitem" is `a[b]`, and "setitem" is what `a[b] = c` leaves in a. "sel" and "isel"
/// are those methods, and "computed" gives an array's values, which are computed at once.
Value call(std::string_view name, const std::vector<Value>& positional,
           const std::map<std::string, Value>& keywords = {}, const Lookahead& lookahead = {});

}  // namespace headrace::dynamic

namespace headrace {

/// What the functions of <headrace/functions.hpp> take where Python would take any object. `{}`
/// leaves a parameter at its default, `{1, 2}` is a tuple, and `std::nullopt` is None.
struct Argument {
  Argument() = default;
  template <class T>
  requires std::convertible_to<T, decltype(dynamic::Value::held)> Argument(T given)
      : value(dynamic::Value{std::move(given)}) {}
  Argument(std::nullopt_t /*none*/) : value(dynamic::Value{}) {}
  Argument(std::initializer_list<Argument> items) : Argument(std::vector(items)) {}
  template <class T>
  Argument(const std::vector<T>& items) {
    dynamic::Sequence tuple{.items = {}, .tuple = true};
    for (const auto& item : items)
      tuple.items.push_back(Argument(item).value.value_or(dynamic::Value{}));
    value = {std::move(tuple)};
  }

  std::optional<dynamic::Value> value{};
};

/// For `Array::sel` and `Array::isel`.
Argument slice(const Argument& start, const Argument& stop, const Argument& step = {});

/// The one array or the several that a function gives.
std::vector<Array> call_function(std::string_view name,
                                 const std::map<std::string, Argument>& arguments);

}  // namespace headrace
#pragma GCC visibility pop
