#include "graph/checks/check_message.hpp"

#include <fmt/ranges.h>

#include "core/errors.hpp"
#include "graph/checks/intervals.hpp"
#include "graph/checks/reach.hpp"
#include "graph/inputs.hpp"

namespace headrace::graph {
namespace {

/// For an array that no text has named.
std::string described(const NodePtr& node, int depth) {
  if (const auto description = description_of(*node); description && description->stored)
    return description->stored->label;
  if (const auto* known = node->as<Constant>()) return ops::to_text(known->value);
  if (node->is_view() || (node->as<Cast>() != nullptr && !node->hazard))
    return described(node->arguments[0], depth);
  const auto name = node->as<Cast>() != nullptr ? to_string(node->dtype) : function_of(*node);
  if (depth == 0 || name.empty()) return "x";
  std::vector<std::string> operands;
  for (const auto& argument : node->arguments) operands.push_back(described(argument, depth - 1));
  return fmt::format("{}({})", name, fmt::join(operands, ", "));
}

/// Whether some text lies within `size` bytes from `start`.
bool lies_within(const Hazard& hazard, std::uintptr_t start, std::size_t size) {
  return !hazard.expression.empty() && hazard.start >= start &&
         hazard.start + hazard.expression.size() <= start + size;
}

/// The expression with a cast around each innermost operand. Empty if it has none that is known.
std::string widened(const Hazard& outer, const std::vector<Cause>& causes, DType dtype) {
  std::map<std::size_t, std::size_t, std::greater<>> operands;
  for (const auto& cause : causes) {
    const auto& inner = *cause.node->hazard;
    const auto holds = [&](const Cause& other) {
      return lies_within(*other.node->hazard, inner.start + inner.operand_start,
                         inner.operand_end - inner.operand_start);
    };
    if (inner.operand_end > 0 && lies_within(inner, outer.start, outer.expression.size()) &&
        std::ranges::none_of(causes, holds))
      operands[inner.start - outer.start + inner.operand_start] =
          inner.start - outer.start + inner.operand_end;
  }
  auto text = outer.expression;
  auto untouched = text.size();
  for (const auto& [start, end] : operands) {
    if (end > untouched) continue;
    text.insert(end, ")").insert(start, fmt::format("{}(", to_string(dtype)));
    untouched = start;
  }
  return operands.empty() ? "" : printable(text);
}

/// `rewritten` has each expression with its casts.
std::string advice(const std::vector<Cause>& causes, const std::vector<std::string>& rewritten,
                   DType wider) {
  const auto has_own = [](const Cause& cause) { return !cause.node->hazard->remedy.empty(); };
  if (std::ranges::all_of(causes, has_own)) return causes[0].node->hazard->remedy;
  if (std::ranges::any_of(rewritten, &std::string::empty))
    return fmt::format("cast its array first, as in {}(x)", to_string(wider));
  return fmt::format("write {}", fmt::join(rewritten, " and "));
}

}  // namespace

std::string check_message(const std::vector<Cause>& causes) {
  auto wider = DType::int32;
  for (const auto& cause : causes)
    wider = hull(Interval::of(wider), Interval::of(cause.wider)).holder();
  std::vector<std::string> expressions;
  std::vector<std::string> remedies;
  std::vector<NodePtr> nodes;
  for (const auto& cause : causes) {
    const auto& hazard = *nodes.emplace_back(cause.node)->hazard;
    const auto holds_it = [&](const Cause& other) {
      const auto& outer = *other.node->hazard;
      return outer.expression != hazard.expression &&
             lies_within(hazard, outer.start, outer.expression.size());
    };
    const auto text = !hazard.problem.empty()     ? hazard.problem
                      : hazard.expression.empty() ? described(cause.node, 2)
                                                  : printable(hazard.expression);
    if (std::ranges::any_of(causes, holds_it) || std::ranges::count(expressions, text) != 0)
      continue;
    expressions.push_back(text);
    remedies.push_back(widened(hazard, causes, wider));
  }
  auto subject = fmt::format("{}", fmt::join(expressions, ", or "));
  const auto dtype = to_string(causes[0].node->dtype);
  switch (causes[0].node->hazard->kind) {
    case Hazard::Kind::wraps:
      return message_of("{} wraps around in {}; {}, or give --overflow wrap", subject, dtype,
                        advice(causes, remedies, wider));
    case Hazard::Kind::nan_cast:
      return message_of(
          "{0} casts a NaN to {1}; give it a number first, as in where(isnan(x), fill, {1}(x)), or "
          "give --overflow wrap for 0{2}",
          subject, dtype, raw_hint(nodes));
    default: return subject;
  }
}

}  // namespace headrace::graph
