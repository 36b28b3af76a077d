#include "parse/imports.hpp"

#include "parse/semantics.hpp"

namespace headrace::parse {

void read_import(Cursor& cursor, Scope& scope) {
  const bool from = cursor.take().is("from");
  const auto& root = cursor.peek();
  const auto name = cursor.expect_name();
  if (name != "numpy" && name != "scipy")
    cursor.fail(root, "a program can import only numpy and scipy");
  const Value top = *find_bare(name);
  const auto member = [&](const Value& module) {
    return cursor.at(cursor.peek(), [&] { return attribute(module, cursor.expect_name()); });
  };
  const bool inner = cursor.accept(".");
  const Value module = inner ? member(top) : top;
  if (module.as<Module>() == nullptr) cursor.fail(root, "this is no module");
  if (!from) {
    if (cursor.accept("as")) scope.bind(cursor.expect_name(), module);
    return;
  }
  cursor.expect("import");
  if (module.as<Module>()->prefix != "random." && cursor.accept("*")) return;
  const bool bracketed = cursor.accept("(");
  do {
    const auto& token = cursor.peek();
    if (token.is(")")) break;
    const auto value = member(module);
    if (cursor.accept("as")) {
      scope.bind(cursor.expect_name(), value);
    } else if (inner || token.is("special")) {
      scope.bind(std::string(token.text), value);
    }
  } while (cursor.accept(","));
  if (bracketed) cursor.expect(")");
}

}  // namespace headrace::parse
