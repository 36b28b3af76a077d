#include "codegen/opencl/operators.hpp"

#include <algorithm>
#include <optional>

namespace headrace::codegen {
namespace {

/// What binds more loosely than `==` has level 0, and is kept where it is.
constexpr int tightest_level = 5;
/// Each becomes a call inside the next.
constexpr int longest_chain = 200;

std::optional<int> level_of(const Token& sign) {
  if (sign.is_any_of({"*", "/", "%"})) return 5;
  if (sign.is_any_of({"+", "-"})) return 4;
  if (sign.is_any_of({"<<", ">>"})) return 3;
  if (sign.is_any_of({"<", ">", "<=", ">="})) return 2;
  if (sign.is_any_of({"==", "!="})) return 1;
  if (sign.is_any_of({"&", "^", "|", "&&", "||"})) return 0;
  return std::nullopt;
}

bool starts_condition(const Token& token) {
  return token.is_any_of({"if", "for", "while", "switch"});
}

/// Whether no operator's operand goes on past it.
bool separates(TokenSpan tokens, std::size_t i) {
  const auto& token = tokens[i];
  const bool assigns = token.text.ends_with('=') && !level_of(token);
  return assigns || starts_condition(token) || (i > 0 && starts_condition(tokens[i - 1])) ||
         token.is_any_of({";", ",", "?", ":", "{", "return", "else", "do", "case", "HR_UNROLLED"});
}

bool is_cast(TokenSpan tokens, std::size_t i) {
  return tokens[i].text == "(" && !tokens[i].inner.empty() &&
         (i == 0 || tokens[i - 1].text != "sizeof") &&
         std::ranges::all_of(tokens[i].inner, [](const Token& token) {
           return token.is_type || token.is_any_of({"*", "const"});
         });
}

/// The level of each token that stands between two operands.
std::vector<std::optional<int>> levels_in(TokenSpan tokens) {
  std::vector<std::optional<int>> levels(tokens.size());
  bool after_operand = false;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const auto& token = tokens[i];
    if (separates(tokens, i)) {
      levels[i] = 0;
    } else if (after_operand) {
      levels[i] = level_of(token);
    }
    if (token.is_any_of({"++", "--"})) continue;
    after_operand = !levels[i] && !token.is_type && token.text != "const" && !is_cast(tokens, i) &&
                    (token.is_name() || token.is_number() || token.is_group());
  }
  return levels;
}

void append(Tokens& to, Tokens more) { std::ranges::move(more, std::back_inserter(to)); }

Tokens call_of(std::string function, Tokens first, Tokens second = {}) {
  if (!second.empty()) first.push_back({","});
  append(first, std::move(second));
  Tokens call{{std::move(function)}, {"("}};
  call[1].inner = std::move(first);
  return call;
}

class Rewriter {
 public:
  Rewriter(TokenSpan tokens, const OperatorNames& name_of)
      : tokens_(tokens), levels_(levels_in(tokens)), name_of_(name_of) {}

  /// Up to the end, or to the end of an assignment's value.
  Tokens statements(bool is_value = false) {
    Tokens all;
    while (next_ < tokens_.size()) {
      auto part = chain(1);
      if (next_ == tokens_.size() || (is_value && tokens_[next_].is_any_of({";", ","}))) {
        append(all, std::move(part));
        break;
      }
      const auto& sign = tokens_[next_];
      append(all, part);
      const auto name = sign.is_any_of({"/=", "%="}) ? name_of_(sign.text.substr(0, 1)) : "";
      if (name.empty()) {
        all.push_back(copy());
        continue;
      }
      if (is_value || !is_plain(part)) throw Untranslatable(sign.text + " has side effects");
      ++next_;
      all.push_back({"="});
      append(all, call_of(name, std::move(part), statements(true)));
    }
    return all;
  }

 private:
  /// Whether it can be evaluated twice.
  static bool is_plain(TokenSpan target) {
    for (std::size_t i = 0; i < target.size(); ++i) {
      const bool calls = target[i].text == "(" && i > 0 && target[i - 1].is_name();
      if (calls || target[i].text.ends_with('=') || target[i].is_any_of({"++", "--"}) ||
          !is_plain(target[i].inner))
        return false;
    }
    return true;
  }

  Token copy() {
    const auto& token = tokens_[next_++];
    const bool is_extent = token.text == "[" && next_ > 2 && tokens_[next_ - 3].is_type;
    if (!token.is_group() || is_extent) return token;
    return {token.text, with_calls(token.inner, name_of_)};
  }

  /// Operands with the operators of this level between them.
  Tokens chain(int level) {
    if (level > tightest_level) return operand();
    auto left = chain(level + 1);
    for (int calls = 0; next_ < tokens_.size() && levels_[next_] == level;) {
      const auto& sign = tokens_[next_++];
      auto right = chain(level + 1);
      if (auto name = level == 3 ? "" : name_of_(sign.text); !name.empty()) {
        if (++calls > longest_chain) throw Untranslatable("an expression is too long");
        left = call_of(std::move(name), std::move(left), std::move(right));
      } else {
        left.push_back(sign);
        append(left, std::move(right));
      }
    }
    return left;
  }

  Tokens operand(int negations = 0) {
    Tokens all;
    while (next_ < tokens_.size() && !levels_[next_]) {
      auto name = tokens_[next_].text == "-" ? name_of_("-") : "";
      if (name.empty()) {
        all.push_back(copy());
        continue;
      }
      if (negations > 8) throw Untranslatable("an expression is too long");
      ++next_;
      append(all, call_of(std::move(name), operand(negations + 1)));
    }
    return all;
  }

  TokenSpan tokens_;
  std::vector<std::optional<int>> levels_;
  const OperatorNames& name_of_;
  std::size_t next_ = 0;
};

}  // namespace

Tokens with_calls(TokenSpan statements, const OperatorNames& name_of) {
  return Rewriter(statements, name_of).statements();
}

}  // namespace headrace::codegen
