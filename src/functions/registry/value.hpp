// What an expression of the text language can be, and the conversions that Python and NumPy allow.
// Each conversion throws ProgramError if the value is of another kind.
#pragma once

#include "graph/node.hpp"

namespace headrace::fn {

using graph::NodePtr;

struct Call;
struct Value;

struct None {};
struct Module {
  std::string prefix{};  ///< Of its functions' names, such as "random.". NumPy itself has none.
};
/// A list or a tuple, which behave alike since nothing is mutable.
struct Sequence {
  std::shared_ptr<const std::vector<Value>> items;
  bool tuple = false;
  std::size_t weight = 0;  ///< How many values it holds at all depths, which is limited.
  int depth = 0;
  bool has_work = false;  ///< Whether any of those is an array that is computed from others.
  std::vector<std::string> fields{};  ///< The names of a named tuple's items, or a table's columns.
};
struct Callable {
  std::string name;
  NodePtr self{};                            ///< For a method.
  std::function<Value(const Call&)> body{};  ///< Unless it is one of the registry.
};

/// `x.attrs`.
struct AttributeTable {
  NodePtr of;
};

struct Value {
  std::variant<None, NodePtr, Sequence, std::string, DType, Slice, Ellipsis, Callable, Module,
               AttributeTable>
      held;

  template <class T>
  const T* as() const {
    return std::get_if<T>(&held);
  }
  /// Null unless it is a sequence.
  const std::vector<Value>* items() const {
    return as<Sequence>() != nullptr ? as<Sequence>()->items.get() : nullptr;
  }
};

constexpr std::size_t max_sequence_weight = 1 << 20;
constexpr int max_sequence_depth = 200;

Value list_of(std::vector<Value> items);
Value tuple_of(std::vector<Value> items);
Value tuple_of(const Shape& numbers);

/// `slice(start, stop, step)`, whose ends may be labels. It is a tuple with these fields.
const std::vector<std::string>& range_fields();
Value range_of(std::vector<Value> ends);
bool is_range(const Value& value);
/// Of one whose ends are integers.
Slice to_slice(const Value& range);

std::vector<std::string> attribute_names(const AttributeTable& table);

/// "a string", "an array of shape (3,)", for messages.
std::string kind_name(const Value& value);

/// Sequences become arrays. Python numbers stay weak, unless there is a dtype.
NodePtr to_node(const Value& value, std::optional<DType> dtype = {});
std::int64_t to_integer(const Value& value);
double to_real(const Value& value);
bool to_bool(const Value& value);
std::uint64_t to_seed(const Value& value);
DType to_dtype(const Value& value);
/// One integer, or a sequence of them.
Shape to_shape(const Value& value);

/// The items of a sequence, or the rows of an array.
std::vector<Value> unpack(const Value& value);

}  // namespace headrace::fn
