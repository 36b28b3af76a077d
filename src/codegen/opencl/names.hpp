// What a name means where it stands: scopes, the instances of templates, and constant expressions.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "codegen/opencl/declarations.hpp"

namespace headrace::codegen {

struct Scope;

struct Meaning {
  enum class Kind : std::uint8_t { type, number, variable, reference, constant, table, function };

  Kind kind = Kind::type;
  std::string text{};  ///< As OpenCL C has it.
  /// A number's value, or the size of a built-in type.
  std::int64_t number = 0;
  /// A struct's own, or the one that the declarations stand in.
  Scope* scope = nullptr;
  std::vector<const Declaration*> declarations{};  ///< Only a function may have several.
  std::vector<Meaning> arguments{};                ///< Those that a function template was given.
};

struct Scope {
  Scope* outer = nullptr;
  std::string prefix{};  ///< Of the names that its members get.
  Scope* base = nullptr;
  std::map<std::string, Meaning, std::less<>> bound{};
  std::map<std::string, std::vector<const Declaration*>, std::less<>> members{};

  void add(const std::vector<Declaration>& declarations);
};

/// The declarations must outlive it. Its functions remove what they read from their `rest`.
class Names {
 public:
  /// Counts the work that one translation takes, and how deeply that is nested, and refuses text
  /// that would never end.
  class Step {
   public:
    explicit Step(Names& names);
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;
    ~Step() { --names_.depth_; }

   private:
    Names& names_;
  };

  explicit Names(bool has_doubles);

  Scope& global() { return scopes_.front(); }
  /// A scope inside another, in which a template's parameters have these meanings.
  Scope& inside(Scope& outer, const std::vector<std::string>& parameters = {},
                const std::vector<Meaning>& arguments = {});

  /// Of a name with its template arguments and members, such as `Sum<T>::State`. It reads nothing
  /// if the name is not declared.
  std::optional<Meaning> resolve(TokenSpan& rest, Scope& scope);
  /// A type, or a number made with `!`, `&&`, `||`, `==`, `!=` and `sizeof`.
  Meaning value_of(TokenSpan tokens, Scope& scope);

 private:
  std::optional<Meaning> find(TokenSpan& rest, Scope& among, Scope& scope);
  Meaning instance_of(const std::vector<const Declaration*>& declarations, Scope& owner,
                      std::vector<Meaning> arguments);
  Meaning structure_of(const Declaration& declaration, Scope& own, const std::string& name);
  std::vector<Meaning> template_arguments(TokenSpan& rest, Scope& scope);
  Meaning expression(TokenSpan& rest, Scope& scope, int level = 0);
  Meaning operand(TokenSpan& rest, Scope& scope);

  std::deque<Scope> scopes_;
  std::map<std::string, Meaning> structures_;
  int depth_ = 0;
  std::int64_t steps_ = 0;
};

}  // namespace headrace::codegen
