#pragma once

#include <map>

#include "functions/evaluator.hpp"
#include "functions/registry/value.hpp"

namespace headrace::fn {

/// As they were written in a call.
struct Call {
  std::vector<Value> positional;
  std::vector<std::pair<std::string, Value>> keywords;
  Evaluator* evaluator = nullptr;  ///< For the functions that need values.
};

/// A call's values by the names of the function's parameters.
class Arguments {
 public:
  /// `signature` is as `Function` has it. Throws ProgramError if the call does not match.
  Arguments(std::string_view function, std::string_view signature, const Call& call);

  /// Throws only if the call names a parameter that the function lacks.
  static void check_keywords(std::string_view function, std::string_view signature,
                             const Call& call);

  /// What the call gives, or else the default. None if the function has no such parameter.
  const Value& operator[](std::string_view name) const;
  bool has(std::string_view name) const { return given_.contains(name); }
  NodePtr node(std::string_view name) const { return to_node((*this)[name]); }

  /// The converted value, unless it is None.
  template <class Convert>
  auto optional(std::string_view name, Convert convert) const
      -> std::optional<std::decay_t<decltype(convert(Value{}))>> {
    const auto& value = (*this)[name];
    if (value.as<None>() != nullptr) return std::nullopt;
    return convert(value);
  }
  /// Null unless the call gives it, as other than None. A builder then leaves out the work that the
  /// default would take, such as a product with 1.
  NodePtr optional_node(std::string_view name) const;
  std::optional<DType> dtype() const { return optional("dtype", to_dtype); }
  Axes axes(std::string_view name = "axis") const;
  bool flag(std::string_view name) const { return optional(name, to_bool).value_or(false); }
  /// None stands for the default.
  std::int64_t integer(std::string_view name) const { return to_integer(or_default(name)); }
  double real(std::string_view name) const { return to_real(or_default(name)); }
  /// The values of a small array, which are computed at once.
  std::vector<double> reals(std::string_view name) const {
    return evaluator().reals(node(name), name);
  }
  /// One axis, or nothing for None.
  std::optional<std::int64_t> axis() const { return optional("axis", to_integer); }
  Evaluator& evaluator() const { return *evaluator_; }

 private:
  const Value& or_default(std::string_view name) const;

  std::map<std::string, Value, std::less<>> given_;
  std::map<std::string, Value, std::less<>> defaults_;
  Evaluator* evaluator_;
};

}  // namespace headrace::fn
