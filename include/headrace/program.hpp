// The text language, from C++.
#pragma once

#include <headrace/engine.hpp>
#include <map>

#pragma GCC visibility push(default)
namespace headrace {

namespace parse {
class Scope;
}
class LookaheadEvaluator;

/// The names that a program starts with.
struct Bindings {
  std::map<std::string, Array> inputs{};
  std::map<std::string, std::string> parameters{};  ///< Python literals, as text.
  Lookahead lookahead{};
};

/// A program's variables, as lazy arrays.
class Program {
 public:
  /// Throws ProgramError, which shows the line and a caret.
  explicit Program(std::string_view text, const Bindings& bindings = {});

  /// The variable's last value. A list or tuple becomes an array.
  Array operator[](std::string_view name) const;

  struct Result {
    std::string name;
    std::variant<Array, std::string> value;  ///< Text stands for what is no array, such as a dtype.
  };
  /// The variables that no later statement uses, and a last bare expression as "result". A tuple of
  /// unlike arrays gives one result for each, named as in "result[0]".
  std::vector<Result> results() const;

 private:
  Array reusing(const Array& array) const;

  std::shared_ptr<const parse::Scope> scope_;
  std::shared_ptr<const LookaheadEvaluator> evaluator_;
};

}  // namespace headrace
#pragma GCC visibility pop
