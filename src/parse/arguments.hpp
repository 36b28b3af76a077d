#pragma once

#include <map>

#include "functions/evaluator.hpp"
#include "parse/value.hpp"

namespace headrace::parse {

/// As they were written in a call.
struct Call {
  std::vector<Value> positional;
  std::vector<std::pair<std::string, Value>> keywords;
  fn::Evaluator* evaluator = nullptr;  ///< For the functions that need values.
};

/// A call's values by the names of the function's parameters.
class Arguments {
 public:
  /// `signature` lists the parameters, separated by spaces: `name?` is optional, and those after
  /// `*` can only be given by name. Throws ProgramError if the call does not match.
  Arguments(std::string_view function, std::string_view signature, const Call& call);

  /// A required one.
  const Value& operator[](std::string_view name) const { return values_.find(name)->second; }
  NodePtr node(std::string_view name) const { return to_node((*this)[name]); }

  /// The converted value, unless it is absent or None.
  template <class Convert>
  auto optional(std::string_view name, Convert convert) const
      -> std::optional<std::decay_t<decltype(convert(Value{}))>> {
    const auto entry = values_.find(name);
    if (entry == values_.end() || entry->second.as<None>() != nullptr) return std::nullopt;
    return convert(entry->second);
  }
  /// Null if it is absent or None.
  NodePtr optional_node(std::string_view name) const;
  std::optional<DType> dtype() const { return optional("dtype", to_dtype); }
  Axes axes(std::string_view name = "axis") const;
  /// Whether it is given, even as None.
  bool has(std::string_view name) const { return values_.contains(name); }
  bool flag(std::string_view name) const { return optional(name, to_bool).value_or(false); }
  std::int64_t integer(std::string_view name, std::int64_t otherwise) const {
    return optional(name, to_integer).value_or(otherwise);
  }
  /// One axis, or nothing for None.
  std::optional<std::int64_t> axis_or(std::optional<std::int64_t> otherwise) const {
    return has("axis") ? optional("axis", to_integer) : otherwise;
  }
  fn::Evaluator& evaluator() const { return *evaluator_; }

 private:
  std::map<std::string, Value, std::less<>> values_;
  fn::Evaluator* evaluator_;
};

}  // namespace headrace::parse
