#include "parse/assignment.hpp"

#include "core/errors.hpp"
#include "functions/linalg/products.hpp"
#include "parse/semantics.hpp"

namespace headrace::parse {
namespace {

/// The statement's next `=` or `+=` and kin outside brackets, or null.
const Token* next_assignment(const Cursor& cursor) {
  for (std::size_t ahead = 0; cursor.peek(ahead).kind != Token::end; ++ahead) {
    const auto& token = cursor.peek(ahead);
    if (token.depth == 0 && token.kind == Token::symbol && token.text.ends_with('=') &&
        operator_function(token.text).empty()) {
      return &token;
    }
  }
  return nullptr;
}

Pattern read_target(const Context& context) {
  auto& cursor = context.cursor;
  Pattern target{&cursor.peek()};
  target.name = cursor.expect_name();
  if (cursor.accept("[")) target.index = read_index(context);
  if (cursor.peek().is("[") || cursor.peek().is("."))
    cursor.fail(cursor.peek(), "only a variable, or one index of it, can be assigned");
  return target;
}

Pattern read_part(const Context& context) {
  auto& cursor = context.cursor;
  const auto& token = cursor.peek();
  if (!cursor.accept("(") && !cursor.accept("[")) return read_target(context);
  Pattern inner = read_pattern(context);
  cursor.expect(token.is("(") ? ")" : "]");
  return token.is("[") && !inner.name.empty() ? Pattern{&token, {}, {inner}} : inner;
}

void read_update(const Context& context, const Token& sign) {
  auto& cursor = context.cursor;
  const auto changed = read_target(context);
  const auto function = operator_function(sign.text.substr(0, sign.text.size() - 1));
  if (&cursor.peek() != &sign || function.empty())
    cursor.unexpected(fmt::format("'{}'", sign.text));
  cursor.take();
  const Value whole = cursor.at(*changed.token, [&] { return context.scope.use(changed.name); });
  if (!context.only_checks && context.scope.is_outer(changed.name))
    cursor.fail(*changed.token,
                "a function cannot update a variable of the program; pass it in, and return it");
  const Value change = read_expressions(context);
  const graph::Quotation quotation(cursor.since(*changed.token), {});
  assign(context, changed, context.act(sign, [&] {
    const Value old = changed.index ? subscript(whole, *changed.index, context.evaluator) : whole;
    if (old.as<NodePtr>() == nullptr) return binary(function, old, change);
    return Value{fn::operate_in_place(function, to_node(old), to_node(change))};
  }));
}

}  // namespace

Pattern read_pattern(const Context& context) {
  auto& cursor = context.cursor;
  Pattern first = read_part(context);
  if (!cursor.peek().is(",")) return first;
  Pattern list{first.token, {}, {first}};
  while (cursor.accept(",") && !cursor.peek().is("=") && !cursor.peek().is("in") &&
         !cursor.peek().is(")") && !cursor.peek().is("]")) {
    list.parts.push_back(read_part(context));
  }
  return list;
}

void assign(const Context& context, const Pattern& pattern, const Value& value, bool is_result) {
  auto& scope = context.scope;
  if (pattern.index) {
    return scope.assign(pattern.name, context.act(*pattern.token, [&] {
      if (scope.is_outer(pattern.name))
        fail<ProgramError>(
            "a function cannot change an array of the program; pass it in, and return it");
      return assigned(scope.use(pattern.name), *pattern.index, value, context.evaluator);
    }));
  }
  if (pattern.parts.empty())
    return is_result ? scope.assign(pattern.name, value) : scope.bind(pattern.name, value);
  const auto items = context.only_checks
                         ? std::vector<Value>(pattern.parts.size())
                         : context.cursor.at(*pattern.token, [&] { return unpack(value); });
  if (items.size() != pattern.parts.size()) {
    context.cursor.fail(*pattern.token, fmt::format("{} values cannot be unpacked into {} names",
                                                    items.size(), pattern.parts.size()));
  }
  for (std::size_t i = 0; i < items.size(); ++i)
    assign(context, pattern.parts[i], items[i], is_result);
}

bool read_assignment(const Context& context) {
  const auto* sign = next_assignment(context.cursor);
  if (sign == nullptr) return false;
  if (!sign->is("=")) {
    read_update(context, *sign);
    return true;
  }
  std::vector<Pattern> patterns;
  for (; sign != nullptr; sign = next_assignment(context.cursor)) {
    patterns.push_back(read_pattern(context));
    context.cursor.expect("=");
  }
  const Value value = read_expressions(context);
  for (const auto& pattern : patterns) assign(context, pattern, value);
  return true;
}

}  // namespace headrace::parse
