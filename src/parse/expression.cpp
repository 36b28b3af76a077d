#include "parse/expression.hpp"

#include <utility>

#include "core/errors.hpp"
#include "graph/build/operators.hpp"
#include "parse/semantics.hpp"

namespace headrace::parse {
namespace {

struct Operator {
  std::string_view symbol;
  std::string_view function;
  int precedence;
};

constexpr int comparing = 1;
constexpr int prefixing = 8;

constexpr std::array<Operator, 19> operators{{
    {"<", "less", comparing},
    {"<=", "less_equal", comparing},
    {">", "greater", comparing},
    {">=", "greater_equal", comparing},
    {"==", "equal", comparing},
    {"!=", "not_equal", comparing},
    {"|", "bitwise_or", 2},
    {"^", "bitwise_xor", 3},
    {"&", "bitwise_and", 4},
    {"<<", "left_shift", 5},
    {">>", "right_shift", 5},
    {"+", "add", 6},
    {"-", "subtract", 6},
    {"*", "multiply", 7},
    {"@", "matmul", 7},
    {"/", "divide", 7},
    {"//", "floor_divide", 7},
    {"%", "remainder", 7},
    {"**", "power", prefixing + 1},
}};

const Operator* find_operator(std::string_view symbol) {
  const auto* row = std::ranges::find(operators, symbol, &Operator::symbol);
  return row == operators.end() ? nullptr : row;
}

class Reader {
 public:
  explicit Reader(const Context& context) : context_(context), cursor_(context.cursor) {}

  /// `or`, or else `and`. What the outcome no longer needs is only checked.
  Value logical(bool is_or = true) {
    const auto operand = [&] { return is_or ? logical(false) : negated(); };
    Value left = operand();
    const bool only_checked = context_.only_checks;
    while (cursor_.peek().is(is_or ? "or" : "and")) {
      const auto& word = cursor_.take();
      context_.only_checks = context_.only_checks || truth(word, left) == is_or;
      auto right = operand();
      if (!context_.only_checks) left = std::move(right);
    }
    context_.only_checks = only_checked;
    return left;
  }

  Value index() {
    Value items = tuple_or_one([&](std::vector<Value>& all) { all.push_back(index_item()); });
    cursor_.expect("]");
    return items;
  }

  Value expressions() {
    return tuple_or_one([&](std::vector<Value>& items) { starred(items); });
  }

 private:
  bool truth(const Token& word, const Value& value) const {
    return !context_.only_checks &&
           cursor_.at(word, [&] { return truth_of(value, context_.evaluator); });
  }

  Value negated() {
    const auto& first = cursor_.peek();
    int negations = 0;
    while (cursor_.accept("not")) ++negations;
    Value value = expression();
    if (const auto& word = cursor_.peek(); cursor_.accept("is")) {
      const bool differs = cursor_.accept("not");
      if (!cursor_.accept("None")) cursor_.fail(word, "`is` compares only with None; write ==");
      value = {graph::number((value.as<None>() == nullptr) == differs)};
    }
    if (const auto& word = cursor_.peek(); cursor_.peek(word.is("not") ? 1 : 0).is("in")) {
      const bool lacks = cursor_.accept("not");
      cursor_.take();
      const Value items = expression();
      value =
          context_.act(word, [&] { return Value{graph::number(is_among(value, items) != lacks)}; });
    }
    return negations == 0 ? value
                          : Value{graph::number(truth(first, value) == (negations % 2 == 0))};
  }

  bool at_close() const {
    const auto& next = cursor_.peek();
    return next.kind == Token::end || next.is(")") || next.is("]");
  }

  /// Reads items up to a closing bracket, and returns whether there was a comma.
  template <class Item>
  bool comma_separated(Item item) {
    bool comma = false;
    while (!at_close()) {
      item();
      if (!cursor_.accept(",")) break;
      comma = true;
    }
    return comma;
  }

  template <class Item>
  Value tuple_or_one(Item item) {
    const auto& first = cursor_.peek();
    if (at_close()) cursor_.unexpected("a value");
    std::vector<Value> items;
    const bool comma = comma_separated([&] { item(items); });
    if (!comma && !first.is("*")) return items[0];
    return cursor_.at(first, [&] { return tuple_of(std::move(items)); });
  }

  void starred(std::vector<Value>& items) {
    const auto& star = cursor_.peek();
    if (!cursor_.accept("*")) return items.push_back(logical());
    const Value all = expression();
    if (context_.only_checks) return;
    for (auto& item : cursor_.at(star, [&] { return unpack(all); }))
      items.push_back(std::move(item));
    if (items.size() > fn::max_sequence_weight) cursor_.fail(star, "this unpacks too many values");
  }

  /// Takes the operators that bind at least as tightly as `least`.
  Value expression(int least = comparing) {
    if (++depth_ > 4 * max_nesting)
      cursor_.fail(cursor_.peek(), "this expression is nested too deeply");
    const auto& first = cursor_.peek();
    Value left = prefixed();
    for (bool compared = false;;) {
      const auto& token = cursor_.peek();
      const auto* op = token.kind == Token::symbol ? find_operator(token.text) : nullptr;
      if (op == nullptr || op->precedence < least) break;
      if (op->precedence == comparing && std::exchange(compared, true)) {
        cursor_.fail(token,
                     "comparisons cannot be chained; write (a < b) & (b < c), with the brackets");
      }
      const auto operand = cursor_.since(first);
      cursor_.take();
      // The power binds to the right, and its exponent may have a sign.
      const Value right = expression(op->precedence > prefixing ? prefixing : op->precedence + 1);
      const graph::Quotation quotation(cursor_.since(first), operand);
      left = context_.act(token, [&] { return binary(op->function, left, right); });
    }
    --depth_;
    return left;
  }

  Value prefixed() {
    const auto& token = cursor_.peek();
    const auto* function = token.is("-")   ? "negative"
                           : token.is("+") ? "positive"
                           : token.is("~") ? "invert"
                                           : nullptr;
    if (function == nullptr) return with_trailers();
    cursor_.take();
    const auto& first = cursor_.peek();
    const Value operand = expression(prefixing);
    const graph::Quotation quotation(cursor_.since(token), cursor_.since(first));
    return context_.act(token, [&] { return Value{graph::operate(function, {to_node(operand)})}; });
  }

  Value with_trailers() {
    const auto& first = cursor_.peek();
    const auto* named = &first;
    Value value = cursor_.at(*named, [&] { return atom(); });
    for (;;) {
      const auto& token = cursor_.peek();
      if (cursor_.accept(".")) {
        named = &cursor_.peek();
        const auto name = cursor_.expect_name();
        const auto get = [&] { return attribute(value, name); };
        value = value.as<Module>() != nullptr ? cursor_.at(*named, get) : context_.act(*named, get);
      } else if (cursor_.accept("(")) {
        std::string_view operand;
        auto call = cursor_.at(*named, [&] { return arguments(operand); });
        const auto* method = value.as<Callable>();
        const graph::Quotation quotation(cursor_.since(first),
                                         method != nullptr && method->self ? "" : operand);
        if (context_.only_checks) cursor_.at(*named, [&] { check_keywords(value, call); });
        value = context_.act(*named, [&] { return invoke(value, std::move(call)); });
      } else if (cursor_.accept("[")) {
        const Value items = index();
        value = context_.act(token, [&] { return subscript(value, items, context_.evaluator); });
      } else {
        return value;
      }
    }
  }

  Value atom() {
    const auto& token = cursor_.peek();
    if (token.kind == Token::number) return {graph::number(number_value(cursor_.take().text))};
    if (token.kind == Token::string) return {string_value(cursor_.take().text)};
    if (cursor_.accept("True") || cursor_.accept("False")) return {graph::number(token.is("True"))};
    if (cursor_.accept("None")) return {};
    if (cursor_.accept("...")) return {Ellipsis{}};
    if (cursor_.accept("(")) {
      Value value = at_close() ? tuple_of(Shape{}) : expressions();
      cursor_.expect(")");
      return value;
    }
    if (cursor_.accept("[")) {
      std::vector<Value> items;
      comma_separated([&] { starred(items); });
      cursor_.expect("]");
      return list_of(std::move(items));
    }
    if (token.kind != Token::name || is_keyword(token.text)) cursor_.unexpected("a value");
    return context_.scope.use(cursor_.take().text);
  }

  /// `operand` gets the text of the first.
  Call arguments(std::string_view& operand) {
    Call call{{}, {}, &context_.evaluator};
    comma_separated([&] {
      if (cursor_.peek(1).is("=")) {
        auto name = cursor_.expect_name();
        cursor_.take();
        call.keywords.emplace_back(std::move(name), logical());
      } else if (call.keywords.empty()) {
        const auto& first = cursor_.peek();
        starred(call.positional);
        if (operand.empty() && !first.is("*")) operand = cursor_.since(first);
      } else {
        cursor_.fail(cursor_.peek(), "an argument without a name cannot follow one with a name");
      }
    });
    cursor_.expect(")");
    return call;
  }

  Value index_item() {
    const auto& first = cursor_.peek();
    const auto part = [&] {
      const bool omitted = at_close() || cursor_.peek().is(":") || cursor_.peek().is(",");
      return omitted ? Value{} : expression();
    };
    const auto bound = [&](const Value& value) -> std::optional<std::int64_t> {
      if (value.as<None>() != nullptr || context_.only_checks) return std::nullopt;
      return cursor_.at(first, [&] { return to_integer(value); });
    };
    Value start = first.is(":") ? Value{} : expression();
    if (!cursor_.accept(":")) return start;
    Slice slice{bound(start), bound(part())};
    if (cursor_.accept(":")) slice.step = bound(part()).value_or(1);
    return {slice};
  }

  Context context_;
  Cursor& cursor_;
  int depth_ = 0;
};

}  // namespace

Value read_expressions(const Context& context) { return Reader(context).expressions(); }
Value read_expression(const Context& context) { return Reader(context).logical(); }
Value read_index(const Context& context) { return Reader(context).index(); }

std::string_view operator_function(std::string_view symbol) {
  const auto* op = find_operator(symbol);
  return op == nullptr ? "" : op->function;
}

}  // namespace headrace::parse
