#pragma once

#include <headrace/engine.hpp>

#include "functions/evaluator.hpp"
#include "io/commit/journal.hpp"

namespace headrace {

/// With the default options. It is made on first use.
Engine& default_engine();

/// Gives a literal with the values of a small array that is made of coordinates.
graph::NodePtr compute_labels(const graph::NodePtr& node);

/// Computes what builders ask for, in runs of their own. Small results stay in memory, as does
/// what a loop carries if the budgets allow, and others in scratch files, for as long as an array
/// needs them.
class LookaheadEvaluator final : public fn::Evaluator {
 public:
  explicit LookaheadEvaluator(Lookahead lookahead = {}) : lookahead_(std::move(lookahead)) {}

  graph::NodePtr store(const graph::NodePtr& node) override;
  fn::Spill spill(DType dtype, std::int64_t length, const graph::NodePtr& from) override;
  std::int64_t make_room(std::int64_t bytes) override { return engine().make_room(bytes); }
  void check_stop() const override;
  /// After the last of a program's runs.
  void finish();
  bool estimates() const override { return lookahead_.estimate; }
  /// The same array, but with what was computed on the way to a length, or for another program, in
  /// the place of its graph.
  graph::NodePtr reusing(const graph::NodePtr& node) const;

 private:
  Engine& engine() const {
    return lookahead_.engine != nullptr ? *lookahead_.engine : default_engine();
  }
  std::filesystem::path scratch() const;
  graph::NodePtr store_in_loop(const graph::NodePtr& node);
  /// In one run. The first `carried` of them may stay in the engine's memory.
  std::vector<graph::NodePtr> compute(const std::vector<graph::NodePtr>& nodes,
                                      std::size_t carried = 0) const;
  /// The same, unless the journal has them already.
  std::vector<graph::NodePtr> journalled(const std::vector<graph::NodePtr>& nodes);
  void run(const std::vector<graph::NodePtr>& nodes, const std::vector<fn::Spill>& holders) const;

  Lookahead lookahead_;
  std::map<std::uint64_t, graph::NodePtr> known_;  ///< By the serial of what was computed.
  std::map<std::weak_ptr<const Source>, std::string, std::owner_less<>> identities_;
  std::optional<std::unique_ptr<io::Journal>> journal_;  ///< Once it has been asked for.
};

}  // namespace headrace
