#include "api/lookahead.hpp"

#include "api/access.hpp"
#include "api/common.hpp"
#include "expr/elementwise.hpp"
#include "expr/labels.hpp"
#include "storage/file.hpp"
#include "storage/memory.hpp"
#include "storage/scratch.hpp"

namespace headrace {
namespace {

/// No budget counts these, so only little stays in memory.
constexpr std::int64_t most_held_bytes = 64 * KiB;

}  // namespace

expr::NodePtr LookaheadEvaluator::store(const expr::NodePtr& node) {
  if (lookahead_.common == nullptr) return compute(node);
  return lookahead_.common->state_->store(node, [this](const auto& part) { return compute(part); });
}

expr::NodePtr LookaheadEvaluator::reusing(const expr::NodePtr& node) {
  if (lookahead_.common == nullptr || lookahead_.estimate) return node;
  return lookahead_.common->state_->reusing(node,
                                            [this](const auto& part) { return compute(part); });
}

expr::NodePtr LookaheadEvaluator::compute(const expr::NodePtr& node) const {
  auto& engine = lookahead_.engine != nullptr ? *lookahead_.engine : default_engine();
  auto folder = engine.scratch().empty() ? lookahead_.scratch : engine.scratch();
  const auto bytes = element_count(node->shape) * width(node->dtype);
  const auto run = [&](Sink& sink) {
    auto options = lookahead_.run;
    options.resume = false;
    const auto report = engine.run({Output(wrap(node), sink, folder)}, options);
    if (lookahead_.on_report) lookahead_.on_report(report);
  };
  if (bytes <= most_held_bytes) {
    const auto values = std::make_shared<std::vector<std::byte>>(bytes);
    storage::MemorySink sink(values->data(), node->dtype);
    run(sink);
    return expr::make({expr::Literal{values}, {}, node->dtype, node->shape});
  }
  if (folder.empty()) folder = storage::default_scratch_folder();
  storage::require_space(folder, bytes, "scratch (see --scratch)");
  const auto file =
      std::make_shared<storage::ScratchArray>(folder, Layout{.dtype = node->dtype,
                                                             .shape = node->shape,
                                                             .scratch_bytes = 64 * KiB,
                                                             .label = "what was computed ahead"});
  run(*file);
  return expr::input(file);
}

}  // namespace headrace
