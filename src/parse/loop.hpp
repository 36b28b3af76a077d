// What a running loop hands from one iteration to the next.
//
// A loop only adds to the graph, until something in it must be computed at once, as a condition
// must. Each such run would then repeat all the earlier iterations. So it also stores what the loop
// carries.
#pragma once

#include <set>

#include "functions/evaluator.hpp"
#include "parse/scope.hpp"

namespace headrace::parse {

class Loop final : public fn::Carrier {
 public:
  /// `count` is 0 if it is not known.
  Loop(Scope& scope, fn::Evaluator& evaluator, std::int64_t count);
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() override;

  void begin_iteration();
  /// While it is set, reading a variable that the loop updates leaves that a result.
  bool is_testing = false;

  std::vector<NodePtr> carried() override;
  void replace(const std::map<NodePtr, NodePtr>& stored) override;

 private:
  void apply_replacements();

  Scope& scope_;
  fn::Evaluator& evaluator_;
  Carrier* outer_;
  decltype(Scope::on_use) outer_use_;
  graph::Iteration iteration_;
  std::optional<graph::Iterating> iterating_;
  std::size_t began_ = scope_.clock();
  std::size_t iteration_began_ = began_;
  std::set<std::string> inherited_;  ///< Those that an iteration has read before assigning them.
  std::set<std::string> carried_;
  /// Until the iteration ends, since a call or an expression that is under way may still hand on
  /// the old.
  std::map<NodePtr, NodePtr> stored_;
  std::set<std::string> constants_;  ///< Those from before the loop that it reads again and again.
};

}  // namespace headrace::parse
