#include "engine/lookahead.hpp"

#include "core/errors.hpp"
#include "engine/access.hpp"
#include "engine/common.hpp"
#include "engine/holdings.hpp"
#include "graph/build/creation.hpp"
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

constexpr int most_waiting_files = 8;
/// Each run of a loop looks through what waits.
constexpr std::size_t most_waiting_nodes = 1000;
constexpr auto label_ahead = "what was computed ahead";

/// A reduction that takes a pass over much data, and little room.
bool is_worth_keeping(const graph::Node& node) {
  if (node.as<graph::Reduce>() == nullptr) return false;
  const auto from = element_count(node.arguments[0]->shape);
  return from >= 1 << 20 && from / 256 >= element_count(node.shape);
}

/// A number that comes of many. Another run might round it otherwise, so once it has decided a
/// length, the rest of the program must meet the very same.
bool is_summary(const graph::Node& node) {
  return node.as<graph::Reduce>() != nullptr && element_count(node.shape) == 1;
}

/// Of the nodes that lead up to the last, those of which that needs more than a small part.
std::set<const graph::Node*> mostly_needed(const std::vector<graph::NodePtr>& nodes) {
  std::set<const graph::Node*> needed{nodes.back().get()};
  for (auto each = nodes.rbegin(); each != nodes.rend(); ++each) {
    const auto& node = **each;
    const bool picks = node.is_one_of<graph::Select, graph::Take, graph::Gather>();
    for (const auto& argument : node.arguments) {
      if (needed.contains(&node) &&
          (!picks || 2 * element_count(node.shape) >= element_count(argument->shape)))
        needed.insert(argument.get());
    }
  }
  return needed;
}

/// The node that reads what was computed of this one.
graph::NodePtr computed_node(graph::Operation values, const graph::NodePtr& node) {
  return fn::with_origins_of(graph::make({std::move(values), {}, node->dtype, node->shape}), node);
}

bool is_small(const graph::Node& node) {
  return byte_count(node.shape, node.dtype) <= most_held_bytes;
}

Layout layout_ahead(DType dtype, Shape shape) {
  return {.dtype = dtype, .shape = std::move(shape), .spare_bytes = 64 * KiB, .label = label_ahead};
}

std::shared_ptr<io::ScratchArray> scratch_array(std::filesystem::path folder, DType dtype,
                                                const Shape& shape) {
  if (folder.empty()) folder = io::default_scratch_folder();
  io::require_space(folder, byte_count(shape, dtype), in_own_words("scratch (see --scratch)"));
  return std::make_shared<io::ScratchArray>(folder, layout_ahead(dtype, shape));
}

fn::Spill small_holder(const graph::NodePtr& node) {
  const auto values =
      std::make_shared<std::vector<std::byte>>(byte_count(node->shape, node->dtype));
  return {std::make_shared<io::MemorySink>(values->data(), node->dtype),
          computed_node(graph::Literal{values}, node)};
}

std::vector<graph::NodePtr> nodes_in(const std::vector<fn::Spill>& holders) {
  std::vector<graph::NodePtr> nodes(holders.size());
  std::ranges::transform(holders, nodes.begin(), &fn::Spill::node);
  return nodes;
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

std::filesystem::path LookaheadEvaluator::scratch() const {
  return engine().scratch().empty() ? lookahead_.scratch : engine().scratch();
}

void LookaheadEvaluator::check_stop() const {
  if (!lookahead_.run.stop.stop_requested()) return;
  if (journal_ && *journal_) (*journal_)->tidy(true);
  throw Cancelled();
}

void LookaheadEvaluator::finish() {
  forget_masks();
  named = {};
  if (journal_ && *journal_) (*journal_)->tidy(true);
  journal_.reset();
}

fn::Spill LookaheadEvaluator::spill(DType dtype, std::int64_t length, const graph::NodePtr& from) {
  const auto file = scratch_array(scratch(), dtype, {length});
  return {file, fn::with_origins_of(graph::input(file), from)};
}

graph::NodePtr LookaheadEvaluator::store_in_loop(const graph::NodePtr& node) {
  auto carried = carrier->carried();
  const auto parts = graph::in_dependency_order({node});
  // A total that waits to be added up would keep each iteration's scratch files.
  const auto is_ahead = [](const graph::NodePtr& part) {
    return part->as<graph::Input>() != nullptr &&
           part->as<graph::Input>()->source->layout().label == label_ahead;
  };
  const auto waiting = graph::in_dependency_order(carried);
  if (std::ranges::find_first_of(parts, carried) == parts.end() &&
      waiting.size() < most_waiting_nodes &&
      std::ranges::count_if(waiting, is_ahead) < most_waiting_files)
    carried.clear();
  auto graphs = carried;
  if (std::ranges::count(carried, node) == 0) graphs.push_back(node);
  const auto wanted = std::ranges::find(graphs, node) - graphs.begin();
  for (auto& each : graphs) each = reusing(each);
  // A later process would draw other seeds.
  const bool is_journalled = !lookahead_.journal.empty() && graph::drawn_seeds(graphs).empty();
  if (is_journalled && !journal_) journal_ = io::Journal::open(lookahead_.journal);
  const auto stored =
      is_journalled && *journal_ ? journalled(graphs) : compute(graphs, carried.size());
  std::map<graph::NodePtr, graph::NodePtr> replacements;
  for (std::size_t i = 0; i < carried.size(); ++i) {
    graph::Node same = *stored[i];
    same.weak = carried[i]->weak;
    same.labels = carried[i]->labels;
    replacements[carried[i]] = graph::make(std::move(same));
  }
  carrier->replace(replacements);
  return stored[wanted];
}

graph::NodePtr LookaheadEvaluator::store(const graph::NodePtr& node) {
  if (carrier != nullptr && !lookahead_.estimate) return store_in_loop(node);
  if (lookahead_.common != nullptr) {
    const auto alone = [this](const auto& part) { return compute({part})[0]; };
    if (auto shared = lookahead_.common->state_->store(node, alone)) return shared;
  }
  const auto provisional = graph::provisional_nodes(node);
  const auto parts = graph::in_dependency_order({node});
  std::set<std::uint64_t> variables;
  for (const auto& each : named ? named() : std::set<graph::NodePtr>())
    variables.insert(each->serial);
  const auto used = mostly_needed(parts);
  std::vector<graph::NodePtr> kept;
  std::set<std::uint64_t> chosen;
  const auto is_stored = [&](const graph::NodePtr& part) {
    return known_.contains(part->serial) || chosen.contains(part->serial);
  };
  for (const auto& part : parts) {
    if (part != node && !is_stored(part) && !provisional.contains(part.get()) &&
        (is_worth_keeping(*part) || is_summary(*part) ||
         (variables.contains(part->serial) && used.contains(part.get()) &&
          fn::is_costly(part, is_stored)))) {
      kept.push_back(part);
      chosen.insert(part->serial);
    }
  }
  kept.push_back(node);
  std::vector<graph::NodePtr> graphs(kept.size());
  std::ranges::transform(kept, graphs.begin(), [this](const auto& each) { return reusing(each); });
  const auto stored = compute(graphs);
  for (std::size_t i = 0; i + 1 < kept.size(); ++i) known_[kept[i]->serial] = stored[i];
  return stored.back();
}

graph::NodePtr LookaheadEvaluator::reusing(const graph::NodePtr& node) const {
  auto root = known_.empty() ? node : graph::replaced({node}, [this](const graph::NodePtr& part) {
    return known_.contains(part->serial) ? known_.at(part->serial) : nullptr;
  })[0];
  if (lookahead_.common == nullptr || lookahead_.estimate) return root;
  return lookahead_.common->state_->reusing(
      root, [this](const auto& part) { return compute({part})[0]; });
}

std::vector<graph::NodePtr> LookaheadEvaluator::compute(const std::vector<graph::NodePtr>& nodes,
                                                        std::size_t carried) const {
  std::vector<fn::Spill> holders;
  for (const auto& node : nodes) {
    const auto add = [&](const auto& array) {
      holders.push_back({array, computed_node(graph::Input{array}, node)});
    };
    if (is_small(*node)) {
      holders.push_back(small_holder(node));
    } else if (const auto held =
                   holders.size() < carried ? engine().hold(node->dtype, node->shape) : nullptr) {
      add(held);
    } else {
      add(scratch_array(scratch(), node->dtype, node->shape));
    }
  }
  run(nodes, holders);
  return nodes_in(holders);
}

std::vector<graph::NodePtr> LookaheadEvaluator::journalled(
    const std::vector<graph::NodePtr>& nodes) {
  auto& journal = **journal_;
  const auto fingerprint = [&](const std::vector<graph::NodePtr>& roots) {
    return graph::fingerprint(roots, graph::Inputs::by_state, lookahead_.run.folder);
  };
  // An input that is no file goes by its values, which are then read only once.
  std::erase_if(identities_, [](const auto& entry) { return entry.first.expired(); });
  const auto identity =
      fingerprint(graph::replaced(nodes, [&](const graph::NodePtr& part) -> graph::NodePtr {
        if (part->as<graph::Input>() == nullptr) return nullptr;
        auto& known = identities_[part->as<graph::Input>()->source];
        if (known.empty()) known = fingerprint({part});
        return graph::literal(std::vector<std::uint8_t>(known.begin(), known.end()),
                              {std::ssize(known)});
      }));
  const auto key_of = [&](std::size_t i) { return digest_of(identity + std::to_string(i)); };
  std::vector<fn::Spill> holders;
  for (const auto& node : nodes) {
    const auto key = key_of(holders.size());
    if (!is_small(*node)) {
      const auto [source, sink] = journal.array(key, layout_ahead(node->dtype, node->shape));
      holders.push_back({sink, computed_node(graph::Input{source}, node)});
      continue;
    }
    holders.push_back(small_holder(node));
    if (const auto* bytes = journal.find(key);
        bytes != nullptr && std::ssize(*bytes) == byte_count(node->shape, node->dtype))
      std::ranges::copy(*bytes, holders.back().sink->mutable_data());
  }
  if (journal.find(key_of(0)) != nullptr) return nodes_in(holders);
  try {
    run(nodes, holders);
  } catch (const Cancelled&) {
    holders.clear();
    journal.tidy(true);
    throw;
  }
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const auto* small = holders[i].node->as<graph::Literal>();
    journal.add(key_of(i), small != nullptr ? *small->bytes : std::span<const std::byte>());
  }
  journal.tidy(lookahead_.run.stop.stop_requested());
  return nodes_in(holders);
}

void LookaheadEvaluator::run(const std::vector<graph::NodePtr>& nodes,
                             const std::vector<fn::Spill>& holders) const {
  std::vector<Output> outputs;
  for (std::size_t i = 0; i < nodes.size(); ++i)
    outputs.push_back(Output(wrap(nodes[i]), *holders[i].sink, scratch()));
  auto options = lookahead_.run;
  options.resume = false;
  const auto report = engine().run(outputs, options);
  if (lookahead_.on_report) lookahead_.on_report(report);
}

}  // namespace headrace
