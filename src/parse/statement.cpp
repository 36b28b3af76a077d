#include "parse/statement.hpp"

#include <fmt/format.h>

namespace headrace::parse {
namespace {

constexpr int most_nested_blocks = 50;

class Nester {
 public:
  explicit Nester(Cursor& cursor) : cursor_(cursor) {
    for (bool starts = true; !cursor.done(); starts = cursor.take().kind == Token::end)
      has_blocks_ = has_blocks_ || (starts && opens_block());
    cursor.seek(0);
  }

  std::vector<Statement> program() {
    skip_blank_lines();
    // After a quote, the first line of an indented text has lost its own indentation.
    const auto second = next_line();
    std::vector<Statement> all;
    if (cursor_.position() == 0 && !cursor_.done() && !opens_block() && !ends_with_colon(second))
      all = line(0);
    skip_blank_lines();
    if (!cursor_.done()) std::ranges::move(block(indentation(), 0), std::back_inserter(all));
    if (!cursor_.done()) misplaced();
    return all;
  }

 private:
  bool opens_block() const {
    const auto& word = cursor_.peek();
    return word.is("for") || word.is("while") || word.is("if") || word.is("def");
  }
  static bool ends_line(const Token& token) {
    return token.kind == Token::end && token.text != ";";
  }

  /// How many tokens ahead this line ends.
  std::size_t next_line() const {
    std::size_t ahead = 0;
    while (!ends_line(cursor_.peek(ahead))) ++ahead;
    return ahead;
  }
  bool ends_with_colon(std::size_t end) const { return end > 0 && cursor_.peek(end - 1).is(":"); }

  void skip_blank_lines() {
    while (!cursor_.done() && cursor_.peek().kind == Token::end) cursor_.take();
  }
  std::string_view indentation() const { return has_blocks_ ? cursor_.indentation() : ""; }

  [[noreturn]] void misplaced() const {
    cursor_.fail(cursor_.peek(),
                 "this line's indentation matches no block around it; are tabs and spaces mixed?");
  }

  /// The lines that have this indentation.
  std::vector<Statement> block(std::string_view own, int depth) {
    if (depth > most_nested_blocks)
      cursor_.fail(cursor_.peek(),
                   fmt::format("blocks may be nested at most {} deep", most_nested_blocks));
    std::vector<Statement> all;
    for (; !cursor_.done() && indentation() == own; skip_blank_lines())
      std::ranges::move(line(depth), std::back_inserter(all));
    if (!cursor_.done() && !own.starts_with(indentation())) misplaced();
    return all;
  }

  /// The statements up to a line's end, and any block that it opens.
  std::vector<Statement> line(int depth) {
    const auto own = indentation();
    std::vector<Statement> all;
    while (!cursor_.done() && !ends_line(cursor_.peek())) {
      if (cursor_.peek().is("else") || cursor_.peek().is("elif"))
        cursor_.fail(cursor_.peek(), "this follows no `if` with the same indentation");
      if (opens_block()) {
        all.push_back(compound(own, depth + 1));
        break;
      }
      if (cursor_.peek().kind != Token::end) all.push_back({cursor_.position()});
      for (; cursor_.peek().kind != Token::end; cursor_.take()) {
        if (cursor_.peek().is("for") || cursor_.peek().is("lambda")) cursor_.unexpected("a value");
        if (cursor_.peek().is(".") && cursor_.peek(1).is("append") && cursor_.peek(2).is("("))
          cursor_.fail(
              cursor_.peek(1),
              "lists do not change in place; write items += [value], and in the end stack(items)");
      }
      if (cursor_.peek().text == ";") cursor_.take();
    }
    return all;
  }

  Statement compound(std::string_view own, int depth) {
    const bool branches = cursor_.peek().is("if") || cursor_.peek().is("elif");
    Statement statement{cursor_.position()};
    statement.body = body(own, depth);
    skip_blank_lines();
    if (!branches || cursor_.done() || indentation() != own) return statement;
    if (cursor_.peek().is("elif")) {
      statement.otherwise.push_back(compound(own, depth + 1));
    } else if (cursor_.peek().is("else")) {
      if (!cursor_.peek(1).is(":")) cursor_.fail(cursor_.peek(1), "':' should come here");
      statement.otherwise = body(own, depth);
    }
    return statement;
  }

  /// From the start of its header.
  std::vector<Statement> body(std::string_view outer, int depth) {
    const auto& header = cursor_.peek();
    if (depth > most_nested_blocks)
      cursor_.fail(header, fmt::format("blocks may be nested at most {} deep", most_nested_blocks));
    for (; !cursor_.peek().is(":") || cursor_.peek().depth > 0; cursor_.take()) {
      if (cursor_.peek().kind == Token::end) cursor_.unexpected("':'");
    }
    cursor_.take();
    if (cursor_.peek().kind != Token::end) return line(depth);
    skip_blank_lines();
    if (cursor_.done() || outer.starts_with(indentation()))
      cursor_.fail(header, "an indented block must follow this line");
    if (!indentation().starts_with(outer)) misplaced();
    return block(indentation(), depth);
  }

  Cursor& cursor_;
  bool has_blocks_ = false;
};

}  // namespace

std::vector<Statement> statements_of(Cursor& cursor) { return Nester(cursor).program(); }

}  // namespace headrace::parse
