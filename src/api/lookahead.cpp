#include "api/lookahead.hpp"

#include "api/access.hpp"
#include "api/common.hpp"
#include "api/output_plan.hpp"
#include "expr/checks.hpp"
#include "expr/elementwise.hpp"
#include "expr/identity.hpp"
#include "expr/labels.hpp"
#include "storage/file.hpp"
#include "storage/memory.hpp"
#include "storage/scratch.hpp"

namespace headrace {
namespace {

/// No budget counts these, so only little stays in memory.
constexpr std::int64_t most_held_bytes = 64 * KiB;

/// A reduction that takes a pass over much data, and little room.
bool is_worth_keeping(const expr::Node& node) {
  if (node.as<expr::Reduce>() == nullptr) return false;
  const auto from = element_count(node.arguments[0]->shape);
  return from >= 1 << 20 && from / 256 >= element_count(node.shape);
}

/// Where a result goes, and then the node that reads it.
struct Holder {
  std::shared_ptr<Sink> sink;
  expr::NodePtr node;
};

Holder holder_for(const expr::NodePtr& node, std::filesystem::path folder) {
  const auto bytes = byte_count(node->shape, node->dtype);
  expr::Node held{.operation = {},
                  .dtype = node->dtype,
                  .shape = node->shape,
                  .origins = stored_inputs({node}),
                  .seeds = expr::drawn_seeds({node})};
  if (bytes <= most_held_bytes) {
    const auto values = std::make_shared<std::vector<std::byte>>(bytes);
    held.operation = expr::Literal{values};
    return {std::make_shared<storage::MemorySink>(values->data(), node->dtype), expr::make(held)};
  }
  if (folder.empty()) folder = storage::default_scratch_folder();
  storage::require_space(folder, bytes, "scratch (see --scratch)");
  const auto file =
      std::make_shared<storage::ScratchArray>(folder, Layout{.dtype = node->dtype,
                                                             .shape = node->shape,
                                                             .spare_bytes = 64 * KiB,
                                                             .label = "what was computed ahead"});
  held.operation = expr::Input{file};
  return {file, expr::make(held)};
}

}  // namespace

expr::NodePtr compute_labels(const expr::NodePtr& node) {
  // It has an engine of its own, as it may be asked for in the midst of another's run.
  static auto& engine = *new Engine({.device = "cpu", .host_memory_bytes = 1 << 30, .threads = 1});
  const auto values =
      std::make_shared<std::vector<std::byte>>(byte_count(node->shape, node->dtype));
  engine.run({Output(wrap(node), *values)});
  return expr::make({expr::Literal{values}, {}, node->dtype, node->shape});
}

expr::NodePtr LookaheadEvaluator::store(const expr::NodePtr& node) {
  if (lookahead_.common != nullptr) {
    const auto alone = [this](const auto& part) { return compute({part})[0]; };
    if (auto shared = lookahead_.common->state_->store(node, alone)) return shared;
  }
  const auto provisional = expr::provisional_nodes(node);
  std::vector<expr::NodePtr> kept;
  std::ranges::copy_if(expr::in_dependency_order({node}), std::back_inserter(kept),
                       [&](const auto& part) {
                         return part != node && is_worth_keeping(*part) && !known_.contains(part) &&
                                !provisional.contains(part.get());
                       });
  kept.push_back(node);
  std::vector<expr::NodePtr> graphs(kept.size());
  std::ranges::transform(kept, graphs.begin(), [this](const auto& each) { return reusing(each); });
  const auto stored = compute(graphs);
  for (std::size_t i = 0; i + 1 < kept.size(); ++i) known_[kept[i]] = stored[i];
  return stored.back();
}

expr::NodePtr LookaheadEvaluator::reusing(const expr::NodePtr& node) const {
  auto root = known_.empty() ? node : expr::replaced({node}, [this](const expr::NodePtr& part) {
    return known_.contains(part) ? known_.at(part) : nullptr;
  })[0];
  if (lookahead_.common == nullptr || lookahead_.estimate) return root;
  return lookahead_.common->state_->reusing(
      root, [this](const auto& part) { return compute({part})[0]; });
}

std::vector<expr::NodePtr> LookaheadEvaluator::compute(
    const std::vector<expr::NodePtr>& nodes) const {
  auto& engine = lookahead_.engine != nullptr ? *lookahead_.engine : default_engine();
  const auto& folder = engine.scratch().empty() ? lookahead_.scratch : engine.scratch();
  std::vector<std::shared_ptr<Sink>> sinks;
  std::vector<expr::NodePtr> stored;
  std::vector<Output> outputs;
  for (const auto& node : nodes) {
    auto holder = holder_for(node, folder);
    outputs.push_back(Output(wrap(node), *sinks.emplace_back(holder.sink), folder));
    stored.push_back(holder.node);
  }
  auto options = lookahead_.run;
  options.resume = false;
  const auto report = engine.run(outputs, options);
  if (lookahead_.on_report) lookahead_.on_report(report);
  return stored;
}

}  // namespace headrace
