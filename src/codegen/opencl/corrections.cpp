#include "codegen/opencl/corrections.hpp"

#include <algorithm>

namespace headrace::codegen {
namespace {

bool is_call(TokenSpan tokens, std::size_t i) {
  return i > 0 && tokens[i].text == "(" && tokens[i - 1].text.starts_with("hr_");
}

bool may_be_in_memory(TokenSpan argument) {
  const auto follows_pointer = [](const Token& token) { return token.is_any_of({"*", "[", "->"}); };
  return starts_with(argument, "(") || std::ranges::any_of(argument, follows_pointer);
}

}  // namespace

void copy_arguments(Tokens& statements) {
  for (std::size_t i = 0; i < statements.size(); ++i) {
    auto& inner = statements[i].inner;
    copy_arguments(inner);
    if (!is_call(statements, i)) continue;
    Tokens passed;
    for (TokenSpan rest = inner; !rest.empty();) {
      const auto argument = take_until(rest, ",");
      auto& to = may_be_in_memory(argument) ? passed.emplace_back(Token{"(", {{"0"}, {","}}}).inner
                                            : passed;
      to.insert(to.end(), argument.begin(), argument.end());
      if (!rest.empty()) passed.push_back({","});
    }
    inner = std::move(passed);
  }
}

void require_same_type(TokenSpan expression) {
  for (std::size_t i = 0; i < expression.size(); ++i) {
    const auto& token = expression[i];
    if (token.is_any_of({"?", "!", "&&", "||", "==", "!=", "<", "<=", ">", ">=", "true", "false"}))
      throw Untranslatable("a type is taken from a condition");
    if (token.text == "(" && !is_call(expression, i)) require_same_type(token.inner);
  }
}

void require_same_types(TokenSpan statements) {
  for (std::size_t i = 0; i < statements.size(); ++i) {
    auto rest = statements.subspan(i + 1);
    if (statements[i].text == "__auto_type") require_same_type(take_until(rest, ";"));
    if (statements[i].text == "sizeof") require_same_type({&take(rest), 1});
    require_same_types(statements[i].inner);
  }
}

}  // namespace headrace::codegen
