#include "engine/lookahead.hpp"

#include "engine/access.hpp"
#include "engine/common.hpp"
#include "graph/build/elementwise.hpp"
#include "graph/checks/checks.hpp"
#include "graph/identity.hpp"
#include "graph/inputs.hpp"
#include "graph/labels.hpp"
#include "io/arrays/memory.hpp"
#include "io/arrays/scratch.hpp"
#include "io/store/file.hpp"

namespace headrace {
namespace {

/// No budget counts these, so only little stays in memory.
constexpr std::int64_t most_held_bytes = 64 * KiB;

/// A reduction that takes a pass over much data, and little room.
bool is_worth_keeping(const graph::Node& node) {
  if (node.as<graph::Reduce>() == nullptr) return false;
  const auto from = element_count(node.arguments[0]->shape);
  return from >= 1 << 20 && from / 256 >= element_count(node.shape);
}

/// Where a result goes, and then the node that reads it.
struct Holder {
  std::shared_ptr<Sink> sink;
  graph::NodePtr node;
};

Holder holder_for(const graph::NodePtr& node, std::filesystem::path folder) {
  const auto bytes = byte_count(node->shape, node->dtype);
  graph::Node held{.operation = {},
                   .dtype = node->dtype,
                   .shape = node->shape,
                   .origins = graph::stored_inputs({node}),
                   .seeds = graph::drawn_seeds({node})};
  if (bytes <= most_held_bytes) {
    const auto values = std::make_shared<std::vector<std::byte>>(bytes);
    held.operation = graph::Literal{values};
    return {std::make_shared<io::MemorySink>(values->data(), node->dtype), graph::make(held)};
  }
  if (folder.empty()) folder = io::default_scratch_folder();
  io::require_space(folder, bytes, "scratch (see --scratch)");
  const auto file =
      std::make_shared<io::ScratchArray>(folder, Layout{.dtype = node->dtype,
                                                        .shape = node->shape,
                                                        .spare_bytes = 64 * KiB,
                                                        .label = "what was computed ahead"});
  held.operation = graph::Input{file};
  return {file, graph::make(held)};
}

}  // namespace

graph::NodePtr compute_labels(const graph::NodePtr& node) {
  // It has an engine of its own, as it may be asked for in the midst of another's run.
  static auto& engine = *new Engine({.device = "cpu", .host_memory_bytes = 1 << 30, .threads = 1});
  const auto values =
      std::make_shared<std::vector<std::byte>>(byte_count(node->shape, node->dtype));
  engine.run({Output(wrap(node), *values)});
  return graph::make({graph::Literal{values}, {}, node->dtype, node->shape});
}

graph::NodePtr LookaheadEvaluator::store(const graph::NodePtr& node) {
  if (lookahead_.common != nullptr) {
    const auto alone = [this](const auto& part) { return compute({part})[0]; };
    if (auto shared = lookahead_.common->state_->store(node, alone)) return shared;
  }
  const auto provisional = graph::provisional_nodes(node);
  std::vector<graph::NodePtr> kept;
  std::ranges::copy_if(graph::in_dependency_order({node}), std::back_inserter(kept),
                       [&](const auto& part) {
                         return part != node && is_worth_keeping(*part) && !known_.contains(part) &&
                                !provisional.contains(part.get());
                       });
  kept.push_back(node);
  std::vector<graph::NodePtr> graphs(kept.size());
  std::ranges::transform(kept, graphs.begin(), [this](const auto& each) { return reusing(each); });
  const auto stored = compute(graphs);
  for (std::size_t i = 0; i + 1 < kept.size(); ++i) known_[kept[i]] = stored[i];
  return stored.back();
}

graph::NodePtr LookaheadEvaluator::reusing(const graph::NodePtr& node) const {
  auto root = known_.empty() ? node : graph::replaced({node}, [this](const graph::NodePtr& part) {
    return known_.contains(part) ? known_.at(part) : nullptr;
  })[0];
  if (lookahead_.common == nullptr || lookahead_.estimate) return root;
  return lookahead_.common->state_->reusing(
      root, [this](const auto& part) { return compute({part})[0]; });
}

std::vector<graph::NodePtr> LookaheadEvaluator::compute(
    const std::vector<graph::NodePtr>& nodes) const {
  auto& engine = lookahead_.engine != nullptr ? *lookahead_.engine : default_engine();
  const auto& folder = engine.scratch().empty() ? lookahead_.scratch : engine.scratch();
  std::vector<std::shared_ptr<Sink>> sinks;
  std::vector<graph::NodePtr> stored;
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
