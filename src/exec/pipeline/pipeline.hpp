// A pipeline takes tiles from their stores, through the kernel, and back.
//
// Its workers are TBB tasks, which may run on fewer threads than there are of them. So a worker
// only ever waits for something that another, running worker holds.
#pragma once

#include "exec/pipeline/merger.hpp"

namespace headrace::exec {

class Pipeline {
 public:
  virtual ~Pipeline() = default;
  /// Works until the merger has no more tasks, or is aborted.
  virtual void work(const Worker& worker) = 0;
  /// Called once all workers have left without a failure.
  virtual void settle() {}
};

/// What a pipeline is built from. It has `context.pass.slots` streams to itself.
struct PipelineResources {
  const PassContext& context;
  Merger& merger;
  Arena& host;
  Arena& device;
  std::span<const std::unique_ptr<Stream>> streams;
  int first_stream = 0;  ///< Its number among the device's.
};

/// For a device that works in host memory: one worker takes each tile from read to result, while
/// it is still in that core's cache.
std::unique_ptr<Pipeline> direct_pipeline(const PipelineResources& resources);

/// For a device with its own memory: see staged_pipeline.cpp.
std::unique_ptr<Pipeline> staged_pipeline(const PipelineResources& resources);

}  // namespace headrace::exec
