#include "api/lookahead.hpp"

#include "api/access.hpp"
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
  auto& engine = lookahead_.engine != nullptr ? *lookahead_.engine : default_engine();
  auto folder = engine.scratch().empty() ? lookahead_.scratch : engine.scratch();
  const auto bytes = element_count(node->shape) * width(node->dtype);
  const auto run = [&](Sink& sink) {
    const auto report = engine.run({Output(wrap(node), sink, folder)}, lookahead_.run);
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
