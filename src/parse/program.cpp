#include "parse/program.hpp"

#include "core/errors.hpp"
#include "functions/linalg/products.hpp"
#include "graph/build/operators.hpp"
#include "parse/builtins.hpp"
#include "parse/expression.hpp"
#include "parse/semantics.hpp"

namespace headrace::parse {
namespace {

/// What stands left of `=`: a name, or several patterns that unpack a value.
struct Pattern {
  const Token* token;
  std::string name{};
  std::vector<Pattern> parts{};
  std::optional<Value> index{};  ///< Of the elements that are assigned.
};

class Statements {
 public:
  Statements(std::string_view text, Scope& scope, fn::Evaluator& evaluator)
      : cursor_(text), scope_(scope), evaluator_(evaluator) {}

  void run() {
    while (!cursor_.done()) {
      if (cursor_.peek().kind != Token::end) statement();
      cursor_.expect_end();
    }
  }

 private:
  /// The statement's next `=` or `+=` and kin outside brackets, or null.
  const Token* next_assignment() const {
    for (std::size_t ahead = 0; cursor_.peek(ahead).kind != Token::end; ++ahead) {
      const auto& token = cursor_.peek(ahead);
      if (token.depth == 0 && token.kind == Token::symbol && token.text.ends_with('=') &&
          operator_function(token.text).empty()) {
        return &token;
      }
    }
    return nullptr;
  }

  void statement() {
    if (bare_ != nullptr)
      cursor_.fail(*bare_, "this value is lost: give it a name, or make it the last statement");
    if (cursor_.peek().is("import") || cursor_.peek().is("from")) return import();
    const auto* sign = next_assignment();
    if (sign != nullptr && !sign->is("=")) return update(*sign);

    std::vector<Pattern> patterns;
    for (; sign != nullptr; sign = next_assignment()) {
      patterns.push_back(pattern_list());
      cursor_.expect("=");
    }
    const auto& first = cursor_.peek();
    const Value value = read_expressions(cursor_, scope_, evaluator_);
    for (const auto& pattern : patterns) assign(pattern, value);
    if (!patterns.empty() || first.kind == Token::string) return;  // A string alone is a comment.
    for (const auto& unused : scope_.unused()) {
      if (unused.first == "result")
        cursor_.fail(first, "this value needs a name, because 'result' is taken");
    }
    scope_.assign("result", value);
    bare_ = &first;
  }

  /// NumPy's and SciPy's names are always there, so all that an import can add is another name for
  /// one.
  void import() {
    const bool from = cursor_.take().is("from");
    const auto& root = cursor_.peek();
    const auto name = cursor_.expect_name();
    if (name != "numpy" && name != "scipy")
      cursor_.fail(root, "a program can import only numpy and scipy");
    const Value top = *find_bare(name);
    const auto member = [&](const Value& module) {
      return cursor_.at(cursor_.peek(), [&] { return attribute(module, cursor_.expect_name()); });
    };
    const bool inner = cursor_.accept(".");
    const Value module = inner ? member(top) : top;
    if (module.as<Module>() == nullptr) cursor_.fail(root, "this is no module");
    if (!from) {
      if (cursor_.accept("as")) scope_.bind(cursor_.expect_name(), module);
      return;
    }
    cursor_.expect("import");
    if (module.as<Module>()->prefix != "random." && cursor_.accept("*")) return;
    const bool bracketed = cursor_.accept("(");
    do {
      const auto& token = cursor_.peek();
      if (token.is(")")) break;
      const auto value = member(module);
      if (cursor_.accept("as")) {
        scope_.bind(cursor_.expect_name(), value);
      } else if (inner) {
        scope_.bind(std::string(token.text), value);
      }
    } while (cursor_.accept(","));
    if (bracketed) cursor_.expect(")");
  }

  Pattern target() {
    Pattern target{&cursor_.peek()};
    target.name = cursor_.expect_name();
    if (cursor_.accept("[")) target.index = read_index(cursor_, scope_, evaluator_);
    if (cursor_.peek().is("[") || cursor_.peek().is("."))
      cursor_.fail(cursor_.peek(), "only a variable, or one index of it, can be assigned");
    return target;
  }

  void update(const Token& sign) {
    auto changed = target();
    const auto function = operator_function(sign.text.substr(0, sign.text.size() - 1));
    if (&cursor_.peek() != &sign || function.empty())
      cursor_.unexpected(fmt::format("'{}'", sign.text));
    cursor_.take();
    const Value whole = cursor_.at(*changed.token, [&] { return scope_.use(changed.name); });
    const Value change = read_expressions(cursor_, scope_, evaluator_);
    const graph::Quotation quotation(cursor_.since(*changed.token), {});
    assign(changed, cursor_.at(sign, [&] {
      const Value old = changed.index ? subscript(whole, *changed.index, evaluator_) : whole;
      if (old.as<NodePtr>() == nullptr) return binary(function, old, change);
      return Value{fn::operate_in_place(function, to_node(old), to_node(change))};
    }));
  }

  Pattern pattern() {
    const auto& token = cursor_.peek();
    if (!cursor_.accept("(") && !cursor_.accept("[")) return target();
    Pattern inner = pattern_list();
    cursor_.expect(token.is("(") ? ")" : "]");
    return token.is("[") && !inner.name.empty() ? Pattern{&token, {}, {inner}} : inner;
  }

  Pattern pattern_list() {
    Pattern first = pattern();
    if (!cursor_.peek().is(",")) return first;
    Pattern list{first.token, {}, {first}};
    while (cursor_.accept(",") && !cursor_.peek().is("=") && !cursor_.peek().is(")") &&
           !cursor_.peek().is("]")) {
      list.parts.push_back(pattern());
    }
    return list;
  }

  void assign(const Pattern& pattern, const Value& value) {
    if (pattern.index) {
      return scope_.assign(pattern.name, cursor_.at(*pattern.token, [&] {
        return assigned(scope_.use(pattern.name), *pattern.index, value, evaluator_);
      }));
    }
    if (pattern.parts.empty()) return scope_.assign(pattern.name, value);
    const auto items = cursor_.at(*pattern.token, [&] { return unpack(value); });
    if (items.size() != pattern.parts.size()) {
      cursor_.fail(*pattern.token, fmt::format("{} values cannot be unpacked into {} names",
                                               items.size(), pattern.parts.size()));
    }
    for (std::size_t i = 0; i < items.size(); ++i) assign(pattern.parts[i], items[i]);
  }

  Cursor cursor_;
  Scope& scope_;
  fn::Evaluator& evaluator_;
  const Token* bare_ = nullptr;  ///< The start of a bare expression, which must be the last.
};

}  // namespace

void run_program(std::string_view text, Scope& scope, fn::Evaluator& evaluator) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  Statements(text, scope, evaluator).run();
}

Value literal_value(std::string_view text) {
  Cursor cursor(text);
  Scope empty;
  fn::Evaluator none;
  Value value = read_expressions(cursor, empty, none);
  cursor.expect_end();
  if (cursor.peek().kind != Token::end) cursor.unexpected("the end of the value");
  return value;
}

void check_name(std::string_view name) {
  if (!is_name(name) || is_keyword(name)) {
    fail<ProgramError>("'{}' cannot be a name: use letters, digits and _, and no word of Python's",
                       printable(name));
  }
}

}  // namespace headrace::parse
