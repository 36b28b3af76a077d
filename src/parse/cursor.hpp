#pragma once

#include <algorithm>

#include "functions/evaluator.hpp"
#include "parse/lexer.hpp"
#include "parse/position.hpp"

namespace headrace::parse {

/// Walks a text's tokens, and puts positions on errors.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text), tokens_(tokenize(text)) {}

  const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  const Token& take() {
    const auto& token = peek();
    ++next_;
    return token;
  }
  bool accept(std::string_view word) {
    if (!peek().is(word)) return false;
    ++next_;
    return true;
  }
  bool done() const { return next_ >= tokens_.size(); }
  std::size_t position() const { return next_; }
  void seek(std::size_t position) { next_ = position; }
  /// The blanks at the start of the next token's line.
  std::string_view indentation() const;

  /// The text from a token up to the last that was taken.
  std::string_view since(const Token& first) const {
    const auto& last = tokens_[std::min(next_, tokens_.size()) - 1].text;
    return {first.text.data(), last.data() + last.size()};
  }

  void expect(std::string_view word);
  std::string expect_name();
  void expect_end();

  [[noreturn]] void fail(const Token& token, std::string_view message) const {
    fail_at(text_, token.text, message);
  }
  /// Says that `wanted` should have come next, or why what came instead is not allowed.
  [[noreturn]] void unexpected(std::string_view wanted) const;

  /// Runs `action`, and blames `token` for a mistake that has no position yet.
  template <class Action>
  auto at(const Token& token, Action action) const {
    try {
      return action();
    } catch (const LocatedError&) {
      throw;
    } catch (const fn::NeedsValues&) {
      throw;
    } catch (const ProgramError& error) {
      fail(token, error.what());
    }
  }

 private:
  std::string_view text_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
};

bool is_keyword(std::string_view name);

}  // namespace headrace::parse
