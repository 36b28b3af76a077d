#pragma once

#include <map>

#include "parse/builtins.hpp"

namespace headrace::parse {

/// A program's variables, which shadow the built-in names.
class Scope {
 public:
  /// A value that came from outside, and so is no result.
  void bind(const std::string& name, Value value);
  void assign(const std::string& name, Value value);

  /// Marks it as used. Throws ProgramError, with the nearest name, if there is none.
  Value use(std::string_view name);
  /// Only variables. Throws likewise.
  const Value& variable(std::string_view name) const;

  /// The variables that nothing used after their last assignment, in the order of those.
  std::vector<std::pair<std::string, Value>> unused() const;

 private:
  std::vector<std::string> names() const;

  struct Variable {
    Value value;
    std::size_t assignment = 0;  ///< Its number, or 0 once it has been used.
  };

  std::map<std::string, Variable, std::less<>> variables_;
  std::size_t assignments_ = 0;
};

}  // namespace headrace::parse
