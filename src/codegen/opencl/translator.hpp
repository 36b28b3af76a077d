// Writes the OpenCL C for statements, and for all the types, tables and functions that they need.
#pragma once

#include <set>

#include "codegen/opencl/names.hpp"

namespace headrace::codegen {

class Translator {
 public:
  struct Options {
    bool has_doubles = true;
    bool has_complex = true;  ///< If not, no template is made for complex numbers.
  };

  /// The declarations of the three lists must outlive it. Operators in `own` are the compiler's.
  Translator(Options options, const std::vector<Declaration>& own,
             std::initializer_list<const std::vector<Declaration>*> others,
             const std::vector<Declaration>& users);

  std::string translate(std::string_view statements);
  /// What the statements so far have needed.
  std::string definitions() const { return types_ + prototypes_ + functions_; }

 private:
  Tokens code(TokenSpan rest, Scope& scope);
  void add_next(TokenSpan& rest, Scope& scope, Tokens& out);
  bool add_keyword(TokenSpan& rest, Scope& scope, Tokens& out);
  void add_name(TokenSpan& rest, Scope& scope, Tokens& out);
  Token variable(const Token& name, const Scope& scope) const;
  Token number(const Token& literal, const Scope& scope) const;
  Token converted(Tokens type, const Token& group, Scope& scope);
  Token call_arguments(const Meaning& function, const Token& group, Scope& scope);

  Token declared(const Meaning& type);
  void declare_table(const Meaning& table);
  void define(const Meaning& function);
  /// Returns how many instances there are that have these first arguments.
  int define_each(const Meaning& function, const Declaration& declaration,
                  std::vector<Meaning> arguments);
  bool define_one(const Meaning& function, const Declaration& declaration, Scope& scope);
  Tokens parameters(TokenSpan rest, Scope& scope);
  std::string operator_name(const std::string& sign, bool is_users);
  bool is_users(const Scope& scope) const;

  Options options_;
  Names names_;
  std::span<const Declaration> own_;
  std::span<const Declaration> users_;
  std::vector<Meaning> deducible_;
  std::set<std::string> declared_;
  std::set<std::string> under_way_;
  std::map<std::string, std::string> failures_;
  std::string types_;
  std::string prototypes_;
  std::string functions_;
};

}  // namespace headrace::codegen
