#include "graph/checks/hazard.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace headrace::graph {
namespace {

/// Builders are many calls away from the parser, and most have no use for it.
thread_local const Quotation* quoted = nullptr;

constexpr std::size_t most_quoted_bytes = 200;

}  // namespace

Quotation::Quotation(std::string_view expression, std::string_view operand)
    : expression_(expression), operand_(operand), outer_(std::exchange(quoted, this)) {}

Quotation::~Quotation() { quoted = outer_; }

HazardPtr hazard(Hazard::Kind kind, std::string problem, std::string remedy) {
  Hazard made{kind, std::move(problem), std::move(remedy)};
  if (quoted != nullptr && quoted->expression_.size() <= most_quoted_bytes) {
    made.expression = quoted->expression_;
    made.start = reinterpret_cast<std::uintptr_t>(quoted->expression_.data());
    if (!quoted->operand_.empty()) {
      made.operand_start = quoted->operand_.data() - quoted->expression_.data();
      made.operand_end = made.operand_start + quoted->operand_.size();
    }
  }
  return std::make_shared<const Hazard>(std::move(made));
}

bool is_checked(std::string_view function, DType dtype) {
  constexpr std::array small{"add", "subtract", "multiply", "power", "square", "negative", "abs"};
  if (!is_integer(dtype)) return false;
  if (item_bytes(dtype) <= 2) return std::ranges::count(small, function) != 0;
  return kind_of(dtype) == Kind::unsigned_integer &&
         (function == "subtract" || function == "negative");
}

}  // namespace headrace::graph
