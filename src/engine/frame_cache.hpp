#pragma once

#include <headrace/engine.hpp>

#include "graph/frames.hpp"
#include "io/store/file.hpp"

namespace headrace {

/// What has been computed of a program's framewise results and of its reductions over frames, in
/// scratch files. See graph/frames.hpp.
class FrameCache {
 public:
  FrameCache(Engine& engine, std::filesystem::path scratch, graph::Framewise::Inputs inputs)
      : engine_(engine), scratch_(std::move(scratch)), inputs_(std::move(inputs)) {}

  /// Computes what is new in the graphs, all of whose frames are final. Of `printed` it takes only
  /// the reductions. Nothing if there was nothing to do.
  std::optional<Report> advance(const std::vector<graph::NodePtr>& stored,
                                const std::vector<graph::NodePtr>& printed,
                                const RunOptions& options);
  /// The same values, with what it holds in the place of the work that gave that.
  graph::NodePtr reusing(const graph::NodePtr& root) const;

 private:
  struct Entry {
    std::int64_t rows = 0;                   ///< How many are done.
    std::shared_ptr<const io::File> file{};  ///< Holds those, for a framewise result.
    std::vector<graph::NodePtr> state{};     ///< Of a reduction.
  };

  /// An empty one unless it has no more rows than these.
  Entry entry_for(const std::string& name, std::int64_t rows) const;

  Engine& engine_;
  std::filesystem::path scratch_;
  graph::Framewise::Inputs inputs_;
  std::map<std::string, Entry> entries_;
};

}  // namespace headrace
