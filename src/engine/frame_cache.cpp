#include "engine/frame_cache.hpp"

#include "engine/access.hpp"
#include "graph/build/join.hpp"
#include "io/arrays/scratch.hpp"
#include "io/chunked/sinks.hpp"

namespace headrace {
namespace {

graph::NodePtr array_in(std::shared_ptr<const io::File> file, DType dtype, Shape shape) {
  return graph::input(std::make_shared<io::ScratchArray>(
      std::move(file), Layout{.dtype = dtype,
                              .shape = std::move(shape),
                              .spare_bytes = 64 * KiB,
                              .label = "what was computed while following"}));
}

}  // namespace

FrameCache::Entry FrameCache::entry_for(const std::string& name, std::int64_t rows) const {
  const auto found = entries_.find(name);
  return found != entries_.end() && found->second.rows <= rows ? found->second : Entry();
}

std::optional<Report> FrameCache::advance(const std::vector<graph::NodePtr>& stored,
                                          const std::vector<graph::NodePtr>& printed,
                                          const RunOptions& options) {
  auto roots = stored;
  roots.insert(roots.end(), printed.begin(), printed.end());
  const graph::Framewise framewise(roots, inputs_);
  const auto folder = !engine_.scratch().empty() ? engine_.scratch()
                      : scratch_.empty()         ? io::default_scratch_folder()
                                                 : scratch_;
  const auto new_file = [&] { return std::make_shared<const io::File>(io::nameless_file(folder)); };
  std::vector<std::unique_ptr<Sink>> sinks;
  std::vector<Output> outputs;
  const auto write = [&](const graph::NodePtr& node, const io::File& file, std::int64_t offset) {
    sinks.push_back(io::contiguous_sink(file, offset,
                                        {.path = {}, .dtype = node->dtype, .shape = node->shape}));
    outputs.push_back(Output(wrap(node), *sinks.back(), folder));
  };
  std::map<std::string, Entry> next;  // What these graphs have no use for is forgotten.
  for (const auto& root : stored) {
    const auto name = framewise.rows_of(*root);
    // What is only selected from an input is as quick to read from there.
    if (name.empty() || graph::description_of(*root) || next.contains(name)) continue;
    auto& entry = next[name] = entry_for(name, root->shape[0]);
    if (!entry.file) entry.file = new_file();
    if (entry.rows < root->shape[0])
      write(graph::slice_axis(graph::without_labels(root), 0, {entry.rows}), *entry.file,
            byte_count(root->shape, root->dtype) / root->shape[0] * entry.rows);
    entry.rows = root->shape[0];
  }
  for (const auto& node : graph::in_dependency_order(roots)) {
    const auto name = framewise.total_of(*node);
    if (name.empty() || next.contains(name)) continue;
    const auto rows = node->arguments[0]->shape[0];
    auto& entry = next[name] = entry_for(name, rows);
    if (entry.rows == rows) continue;
    entry.state = graph::partial_state(*node, std::exchange(entry.rows, rows), entry.state);
    for (auto& part : entry.state) {
      const auto file = new_file();
      write(part, *file, 0);
      part = array_in(file, part->dtype, part->shape);
    }
  }
  auto report = outputs.empty() ? std::nullopt : std::optional(engine_.run(outputs, options));
  entries_ = std::move(next);
  return report;
}

graph::NodePtr FrameCache::reusing(const graph::NodePtr& root) const {
  const graph::Framewise framewise({root}, inputs_);
  return graph::replaced({root}, [&](const graph::NodePtr& node) -> graph::NodePtr {
    if (const auto name = framewise.total_of(*node); !name.empty()) {
      const auto entry = entry_for(name, node->arguments[0]->shape[0]);
      return entry.rows == 0 ? nullptr
                             : graph::finished_state(
                                   *node, graph::partial_state(*node, entry.rows, entry.state));
    }
    const auto name = framewise.rows_of(*node);
    const auto entry = name.empty() || node != root ? Entry() : entry_for(name, node->shape[0]);
    if (entry.rows == 0) return nullptr;
    auto shape = node->shape;
    shape[0] = entry.rows;
    return graph::concatenate({array_in(entry.file, node->dtype, shape),
                               graph::slice_axis(graph::without_labels(node), 0, {entry.rows})},
                              0);
  })[0];
}

}  // namespace headrace
