#pragma once

#include <map>

#include "parse/builtins.hpp"

namespace headrace::parse {

/// The variables of a program or of a call, which shadow those of the program and the built-in
/// names.
class Scope {
 public:
  explicit Scope(Scope* outer = nullptr) : outer_(outer) {}

  /// A value that is no result, as one from outside is.
  void bind(const std::string& name, Value value);
  void assign(const std::string& name, Value value);

  /// Marks it as used. Throws ProgramError, with the nearest name, if there is none.
  Value use(std::string_view name);
  /// Whether it is the program's, and this is a call's scope.
  bool is_outer(std::string_view name) const {
    return outer_ != nullptr && !variables_.contains(name) && outer_->variables_.contains(name);
  }
  /// Only variables. Throws likewise.
  const Value& variable(std::string_view name) const;

  /// The variables that nothing used after their last assignment, in the order of those. `_` stands
  /// for what is not wanted, and so is none.
  std::vector<std::pair<std::string, Value>> unused() const;

  /// The variables are numbered in the order of their assignments, and this is the latest number.
  std::size_t clock() const { return clock_; }
  /// Unless it is empty, it is told each variable that is read, and the number of its assignment.
  /// It says whether that counts as a use.
  std::function<bool(const std::string&, std::size_t)> on_use{};
  /// Calls `change` with each array that is still to be computed, in the variables and their lists.
  void for_each_array(const std::function<void(const std::string&, NodePtr&)>& change);

 private:
  std::vector<std::string> names() const;

  struct Variable {
    Value value;
    std::size_t assignment = 0;
    bool is_result = false;
  };

  Scope* outer_;
  std::map<std::string, Variable, std::less<>> variables_;
  std::size_t clock_ = 0;
};

}  // namespace headrace::parse
