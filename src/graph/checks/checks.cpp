#include "graph/checks/checks.hpp"

#include <array>
#include <cmath>
#include <unordered_map>

#include "graph/build/creation.hpp"
#include "graph/build/term.hpp"
#include "graph/build/views.hpp"
#include "graph/checks/check_message.hpp"
#include "graph/checks/intervals.hpp"
#include "graph/checks/reach.hpp"

namespace headrace::graph {
namespace {

/// A message names no more.
constexpr std::size_t most_causes = 6;

/// Where values are wrong, and why. Without flags, none is.
struct Doubt {
  explicit operator bool() const { return flags != nullptr; }
  /// With other flags, unless it has none.
  template <class Change>
  Doubt changed(Change change) const {
    return flags ? Doubt{change(flags), causes} : Doubt{};
  }
  void add_causes(const std::vector<Cause>& others) {
    for (const auto& cause : others) {
      if (causes.size() < most_causes && std::ranges::count(causes, cause.node, &Cause::node) == 0)
        causes.push_back(cause);
    }
  }
  Doubt& operator|=(const Doubt& other) {
    if (!other) return *this;
    flags = !flags || flags == other.flags ? other.flags : NodePtr(Term(flags) | other.flags);
    add_causes(other.causes);
    return *this;
  }

  NodePtr flags{};
  std::vector<Cause> causes{};
};

/// What is known of a node's values.
struct Tracked {
  /// Its true values, which must fit that dtype.
  Term truly(DType dtype) const { return cast(exact ? exact : node, dtype); }
  Doubt& doubt(Hazard::Kind kind) { return lost.at(static_cast<std::size_t>(kind)); }
  /// Gives up on mending what has wrapped.
  Tracked settled() const {
    if (!exact) return *this;
    Tracked result{node, Interval::of(node->dtype), lost};
    result.doubt(Hazard::Kind::wraps) |= wrapped;
    return result;
  }
  /// Null if all is right.
  NodePtr any_flags() const {
    auto all = wrapped;
    for (const auto& each : lost) all |= each;
    return all.flags;
  }

  NodePtr node;
  Interval range;               ///< Of its true values.
  std::array<Doubt, 4> lost{};  ///< By the kind of hazard. No arithmetic mends these.
  NodePtr exact{};              ///< Its true values, if it may have wrapped.
  Doubt wrapped{};              ///< Where it differs from those.
};
using Operands = std::vector<Tracked>;

Tracked trusted(const NodePtr& node) { return {node, Interval::of(node->dtype)}; }

/// Floats stand in only for integers that no dtype holds, and those wrap by whole periods.
Term differs(const Term& exact, const Term& value, std::int64_t period_bytes) {
  if (!is_inexact(exact->dtype)) return ufunc("not_equal", {exact, value});
  return ~(Term(ufunc("abs", {exact - value})) <
           std::ldexp(0.5, static_cast<int>(8 * period_bytes)));
}

/// Where an operand's flags count, or null for everywhere.
NodePtr relevance(const Node& node, const Operands& operands, std::size_t number) {
  const auto function = function_of(node);
  const auto connective = connective_of(node);
  if (function == "where")
    return number == 0   ? nullptr
           : number == 1 ? operands[0].node
                         : NodePtr(~Term(operands[0].node));
  if (uses_all(node, number) || element_count(node.shape) == 0) return nullptr;
  // The other operand settles the result alone, as a factor of 0 or NaN does, unless it is wrong
  // too.
  const auto& other = operands[1 - number];
  const Term value = other.node;
  const Term open = connective == "or"         ? ~value
                    : is_inexact(value->dtype) ? Term(ufunc("abs", {value})) > 0
                                               : value.as(DType::boolean);
  const auto wrong = other.any_flags();
  return wrong ? open | wrong : open;
}

Doubt where_relevant(const Doubt& doubt, const Node& node, const Operands& operands,
                     std::size_t number) {
  return doubt.changed([&](const Term& flags) {
    const auto relevant = relevance(node, operands, number);
    return relevant ? flags & relevant : flags;
  });
}

/// Integer arithmetic, or a cast that narrows its result: works out its true values.
void shadow(Tracked& result, const NodePtr& original, const Operands& operands) {
  const auto& node = *result.node;
  const auto function = function_of(node);
  std::vector<Interval> ranges(operands.size());
  std::ranges::transform(operands, ranges.begin(), &Tracked::range);
  const bool inherits =
      std::ranges::any_of(operands, [](const Tracked& each) { return each.exact != nullptr; });
  result.range = interval_of(function, ranges);
  if (result.range.fits(node.dtype) && !inherits) return;

  auto all = result.range;
  for (const auto& range : ranges) all = hull(all, range);
  const auto wide = all.holder();
  std::vector<NodePtr> arguments;
  for (const auto& operand : operands) {
    arguments.push_back(operand.truly(wide));
    result.wrapped.add_causes(operand.wrapped.causes);
  }
  result.exact =
      function.empty() ? arguments[0] : make({node.operation, arguments, wide, node.shape});
  result.wrapped.flags = differs(result.exact, result.node, width(node.dtype));
  if (!inherits && kind_of(node.dtype) == Kind::unsigned_integer) {
    const auto [a, b] = std::pair(Term(node.arguments.front()), Term(node.arguments.back()));
    if (function == "add") result.wrapped.flags = Term(result.node) < a;
    if (function == "subtract") result.wrapped.flags = a < b;
    // As floats, two large numbers that are close would have no difference.
    if (function == "subtract" && is_inexact(wide))
      result.exact = where(a < b, 0 - (b - a).as(wide), Term(result.node).as(wide));
  }
  const bool of_longs = is_inexact(wide) && function != "power" && width(node.dtype) == 8;
  if (original->hazard) result.wrapped.add_causes({{original, of_longs ? DType::int64 : wide}});
}

/// The true values of the choice are the choice of the true values.
void shadow_choice(Tracked& result, const Operands& operands) {
  result.range = hull(operands[1].range, operands[2].range);
  if (!operands[1].exact && !operands[2].exact) return;
  const auto wide = result.range.holder();
  result.exact = where(operands[0].node, operands[1].truly(wide), operands[2].truly(wide));
  for (const std::size_t i : {1, 2})
    result.wrapped |= where_relevant(operands[i].wrapped, *result.node, operands, i);
}

/// Any other function of integers may be right although they have wrapped, as `a - b != 0` is. Null
/// if that cannot be told.
NodePtr differs_from_true_result(const Node& node, const NodePtr& value, const Operands& operands) {
  const auto function = function_of(node);
  const auto* cast = node.as<Cast>();
  if (is_inexact(node.dtype) || (function.empty() && (cast == nullptr || cast->keeps_bits)) ||
      function == "left_shift" || function == "invert")
    return nullptr;
  Interval all{-1, 1};
  for (const auto& operand : operands) all = hull(all, operand.range);
  const auto wide = all.holder();
  if (is_inexact(wide) && cast == nullptr && node.dtype != DType::boolean) return nullptr;
  std::vector<NodePtr> arguments;
  for (const auto& operand : operands) arguments.push_back(operand.truly(wide));
  const auto dtype = node.dtype == DType::boolean ? node.dtype : wide;
  return differs(make({node.operation, arguments, dtype, node.shape}), value,
                 std::min(width(node.dtype), width(operands[0].node->dtype)));
}

class Checker {
 public:
  Checker(const std::vector<NodePtr>& roots, Overflow overflow)
      : nodes_(in_dependency_order(roots)), overflow_(overflow) {
    if (std::ranges::none_of(nodes_,
                             [&](const NodePtr& node) { return kind_in_force(*node).has_value(); }))
      nodes_.clear();
    used_ = wholly_used(roots, nodes_);
    for (const auto& root : roots) ends_.insert(root.get());
    for (const auto& node : nodes_) {
      for (std::size_t i = 0; !node->is_fusible() && i < node->arguments.size(); ++i) {
        // A wrong label could be any other.
        const bool is_label = i > 0 && node->as<Reduce>() != nullptr;
        if (is_label || (used_.contains(node.get()) && uses_all(*node, i)))
          ends_.insert(node->arguments[i].get());
      }
    }
  }

  std::vector<NodePtr> checked(std::vector<NodePtr> roots) {
    for (const auto& node : nodes_) {
      auto tracked = track(node);
      if (ends_.contains(node.get()) && tracked.any_flags())
        tracked = trusted(check(tracked, nullptr));
      tracked_.emplace(node.get(), std::move(tracked));
    }
    if (checks_ == 0) return roots;
    for (auto& root : roots) root = tracked_.at(root.get()).node;
    return roots;
  }

 private:
  std::optional<Hazard::Kind> kind_in_force(const Node& node) const {
    if (!node.hazard ||
        (overflow_ == Overflow::wrap && node.hazard->kind <= Hazard::Kind::nan_cast))
      return std::nullopt;
    return node.hazard->kind;
  }

  /// Of all its elements, or of those for which `used` is true.
  NodePtr check(const Tracked& tracked, const NodePtr& used) {
    auto node = tracked.node;
    for (const auto& doubt : tracked.settled().lost) {
      if (!doubt) continue;
      ++checks_;
      node = make({Check{std::make_shared<const std::string>(check_message(doubt.causes))},
                   {node, used ? NodePtr(Term(doubt.flags) & used) : doubt.flags},
                   node->dtype,
                   node->shape});
    }
    return node;
  }

  Tracked track(const NodePtr& original) {
    Operands operands;
    for (const auto& argument : original->arguments)
      operands.push_back(tracked_.at(argument.get()));
    const auto* reduce = original->as<Reduce>();
    if (reduce != nullptr && reduce->groups > 0 && used_.contains(original.get())) {
      const Term labels = operands[1].node;
      operands[0] = trusted(check(operands[0], (labels >= 0) & (labels < reduce->groups)));
    }
    Node node = *original;
    node.labels = nullptr;
    node.weak = false;
    std::ranges::transform(operands, node.arguments.begin(), &Tracked::node);
    auto result = trusted(make(std::move(node)));
    if (const auto* known = original->as<Constant>();
        known != nullptr && !is_inexact(original->dtype)) {
      const auto* whole = std::get_if<ops::Integer>(&known->value);
      const auto value =
          whole != nullptr ? static_cast<long double>(*whole) : ops::to_double(known->value);
      result.range = {value, value};
    }
    if (element_count(original->shape) == 0) return result;
    original->is_one_of<Apply, Cast>() ? compute(result, original, operands)
                                       : move(result, operands);
    return result;
  }

  void compute(Tracked& result, const NodePtr& original, Operands& operands) const {
    const auto& node = *result.node;
    const auto function = function_of(node);
    const auto kind = kind_in_force(node);
    const auto has_wrapped = [](const Tracked& each) { return each.exact != nullptr; };
    // What has wrapped in an exponent, or inside abs, is no longer congruent to the true value.
    if (function == "power" || function == "abs") operands.back() = operands.back().settled();
    const bool inherits = std::ranges::any_of(operands, has_wrapped);
    Doubt unmended;
    if (kind == Hazard::Kind::wraps || (inherits && is_modular(function))) {
      shadow(result, original, operands);
    } else if (function == "where") {
      shadow_choice(result, operands);
    } else if (inherits) {
      for (const auto& operand : operands) unmended |= operand.wrapped;
      if (const auto wrong = differs_from_true_result(node, result.node, operands))
        unmended.flags = Term(unmended.flags) & wrong;
    } else if (const auto* cast = node.as<Cast>(); cast != nullptr && !cast->keeps_bits &&
                                                   !is_inexact(node.dtype) &&
                                                   operands[0].range.fits(node.dtype)) {
      result.range = operands[0].range;
    }
    result.doubt(Hazard::Kind::wraps) = unmended;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      for (std::size_t each = 0; each < result.lost.size(); ++each)
        result.lost.at(each) |= where_relevant(operands[i].lost.at(each), node, operands, i);
    }
    if (!kind || kind == Hazard::Kind::wraps) return;
    const Term flags = kind == Hazard::Kind::nan_cast   ? is_nan(ufunc("real", {node.arguments[0]}))
                       : kind == Hazard::Kind::negative ? Term(result.node) < 0
                                                        : Term(ufunc("isinf", {result.node}));
    result.doubt(*kind) |= {flags, {{original}}};
  }

  static void move(Tracked& result, const Operands& operands) {
    const auto& node = *result.node;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const auto follow = [&](const NodePtr& flags) { return reached(node, i, flags); };
      const auto operand = node.is_view() ? operands[i] : operands[i].settled();
      for (std::size_t each = 0; each < result.lost.size(); ++each)
        result.lost.at(each) |= operand.lost.at(each).changed(follow);
      if (!node.is_view()) continue;
      result.range = operand.range;
      result.wrapped = operand.wrapped.changed(follow);
      if (operand.exact) result.exact = follow(operand.exact);
    }
  }

  std::vector<NodePtr> nodes_;
  Overflow overflow_;
  std::unordered_set<const Node*> used_;
  std::unordered_set<const Node*> ends_;  ///< Where flags are checked.
  std::unordered_map<const Node*, Tracked> tracked_;
  int checks_ = 0;
};

}  // namespace

std::vector<NodePtr> with_checks(const std::vector<NodePtr>& roots, Overflow overflow) {
  return Checker(roots, overflow).checked(roots);
}

std::unordered_set<const Node*> provisional_nodes(const NodePtr& root) {
  const auto nodes = in_dependency_order({root});
  const auto used = wholly_used({root}, nodes);
  std::unordered_set<const Node*> doubtful;
  for (const auto& node : nodes) {
    const auto is_doubtful = [&](const NodePtr& argument) {
      return doubtful.contains(argument.get());
    };
    // What is wholly used is checked where its elements are mixed, and is right from there on.
    if (!node->is_fusible() && used.contains(node.get())) continue;
    if (node->hazard || std::ranges::any_of(node->arguments, is_doubtful))
      doubtful.insert(node.get());
  }
  return doubtful;
}

}  // namespace headrace::graph
