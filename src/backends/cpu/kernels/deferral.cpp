#include "backends/cpu/kernels/deferral.hpp"

#include <map>
#include <numeric>
#include <tuple>

#include <algorithm>
#include "core/types/dtype.hpp"

namespace headrace::cpu {
namespace {

using plan::Instruction;

/// What holds for a tape's values for as long as none of the watched ones wraps around.
class Unwrapped {
 public:
  explicit Unwrapped(const std::vector<Instruction>& tape)
      : watched(tape.size()), is_false(tape.size()), tape_(tape), equal_(tape.size()) {
    std::iota(equal_.begin(), equal_.end(), 0);
    for (std::size_t i = 0; i < tape.size(); ++i) {
      if (tape[i].code == Instruction::Code::cast && holds(i, tape[i].arguments[0]))
        equal_[i] = equal_[tape[i].arguments[0]];
      if (tape[i].code == Instruction::Code::apply && tape[i].function->user == nullptr &&
          tape[i].compiled() == nullptr && !tape[i].uniform && !tape[i].arguments.empty())
        add_function(i);
    }
  }

  std::vector<bool> watched;
  std::vector<bool> is_false;

 private:
  /// Whether the dtype of the one has all values of the other, and both are integers.
  bool holds(std::size_t wide, std::size_t narrow) const {
    const auto dtype = tape_[wide].dtype;
    return is_integer(dtype) && is_integer(tape_[narrow].dtype) &&
           converts_exactly(tape_[narrow].dtype, dtype);
  }

  void add_function(std::size_t i) {
    const auto name = tape_[i].function->name;
    const auto a = tape_[i].arguments.front();
    const auto b = tape_[i].arguments.back();
    if (name == "bitwise_and") is_false[i] = is_false[a] || is_false[b];
    if (name == "bitwise_or") is_false[i] = is_false[a] && is_false[b];
    if (name == "not_equal") is_false[i] = is_integer(tape_[a].dtype) && equal_[a] == equal_[b];
    if (name == "less") {
      // These are how an unsigned difference and an unsigned sum are seen to have wrapped.
      is_false[i] =
          watch_unsigned("subtract", a, b) ||
          (!tape_[a].arguments.empty() && find("add", b, tape_[a].arguments.back()) == a &&
           watch_unsigned("add", b, tape_[a].arguments.back()));
    }
    if (!is_integer(tape_[i].dtype) || !arithmetic_of(name)) return;
    // The same arithmetic in a wider dtype has the same result.
    const auto first = arithmetic_.try_emplace({name, equal_[a], equal_[b]}, i).first->second;
    if (first == i || !holds(i, first)) return;
    equal_[i] = first;
    watched[first] = true;
  }

  std::optional<std::size_t> find(std::string_view name, std::size_t a, std::size_t b) const {
    const auto found = arithmetic_.find({name, equal_[a], equal_[b]});
    return found != arithmetic_.end() ? std::optional(found->second) : std::nullopt;
  }

  bool watch_unsigned(std::string_view name, std::size_t a, std::size_t b) {
    const auto found = find(name, a, b);
    if (!found || kind_of(tape_[*found].dtype) != Kind::unsigned_integer) return false;
    watched[*found] = true;
    return true;
  }

  const std::vector<Instruction>& tape_;
  std::vector<std::size_t> equal_;  ///< The first value that is the same number.
  std::map<std::tuple<std::string_view, std::size_t, std::size_t>, std::size_t> arithmetic_;
};

}  // namespace

std::optional<Arithmetic> arithmetic_of(std::string_view function) {
  if (function == "add") return Arithmetic::add;
  if (function == "subtract") return Arithmetic::subtract;
  if (function == "multiply" || function == "square") return Arithmetic::multiply;
  return std::nullopt;
}

Deferral defer_checks(const plan::FusedKernel& kernel) {
  const auto& tape = kernel.tape;
  const Unwrapped unwrapped(tape);
  const auto is_deferred = [&](const Instruction& each) {
    return each.code == Instruction::Code::check && unwrapped.is_false[each.arguments[0]];
  };
  if (std::ranges::none_of(tape, is_deferred))
    return {kernel, tape.size(), std::vector<bool>(tape.size())};

  auto needed = unwrapped.watched;
  for (const auto& write : kernel.writes) needed[write.value] = true;
  for (const auto& fold : kernel.folds)
    needed[fold.value] = needed[fold.label.value_or(fold.value)] = true;
  for (auto i = tape.size(); i-- > 0;) {
    if (tape[i].code == Instruction::Code::check && !is_deferred(tape[i])) needed[i] = true;
    for (const auto argument : tape[i].arguments) needed[argument] = needed[argument] || needed[i];
  }

  Deferral result{kernel, static_cast<std::size_t>(std::ranges::count(needed, true))};
  result.watched.resize(tape.size());
  std::vector<std::size_t> moved(tape.size());
  for (std::size_t i = 0, early = 0, late = result.first_deferred; i < tape.size(); ++i) {
    moved[i] = needed[i] ? early++ : late++;
    result.watched[moved[i]] = unwrapped.watched[i];
    for (auto& argument : (result.kernel.tape[moved[i]] = tape[i]).arguments)
      argument = moved[argument];
  }
  for (auto& write : result.kernel.writes) write.value = moved[write.value];
  for (auto& fold : result.kernel.folds) {
    fold.value = moved[fold.value];
    if (fold.label) fold.label = moved[*fold.label];
  }
  return result;
}

}  // namespace headrace::cpu
