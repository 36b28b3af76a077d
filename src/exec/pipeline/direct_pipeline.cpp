#include "exec/pipeline/pipeline.hpp"

namespace headrace::exec {
namespace {

using plan::Residence;
using plan::Role;

class DirectPipeline final : public Pipeline {
 public:
  explicit DirectPipeline(const PipelineResources& resources)
      : context_(resources.context), merger_(resources.merger) {
    for (const auto& stream : resources.streams) {
      auto& slot = slots_.emplace_back(
          Slot{stream.get(), resources.host.take(context_.pass.workspace_bytes), {}});
      context_.carve(resources.host, Residence::tile, slot.buffers);
    }
  }

  void work(const Worker& worker) override {
    auto& slot = slots_.at(worker.number);
    while (const auto active = next()) {
      for (std::size_t i = 0; i < slot.buffers.size(); ++i) {
        if (context_.pass.operands[i].role == Role::state) slot.buffers[i] = (*active->states)[i];
      }
      for (const auto& tile : context_.tiles.cells_in(active->task.box)) {
        run_tile(worker, slot, active->task.box, tile);
      }
      merger_.finish(worker, *active);
    }
  }

 private:
  struct Slot {
    Stream* stream;
    std::byte* workspace;
    Buffers buffers;
  };

  std::optional<ActiveTask> next() {
    auto lock = merger_.lock();
    for (; !merger_.aborted() && !merger_.exhausted(); merger_.wait(lock)) {
      if (auto active = merger_.try_begin()) return active;
    }
    return std::nullopt;
  }

  void run_tile(const Worker& worker, const Slot& slot, const Box& task, const Box& tile) const {
    const auto& operands = context_.pass.operands;
    context_.monitor.check_stop();
    if (context_.pass.keeps_chunks) {
      context_.copy_chunks(worker, tile, slot.buffers[0]);
      return context_.advance(tile);
    }
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].streams(Role::read)) context_.read(worker, i, tile, slot.buffers[i]);
    }
    {
      const Span span(context_.monitor.trace(), "kernel", worker.lane);
      // A tile is one piece, unless its input is cold.
      for (const auto& piece : context_.pieces.cells_in(tile)) {
        slot.stream->launch(*context_.prepared.kernel,
                            context_.launch_for(task, tile, piece, slot.buffers, slot.workspace));
      }
    }
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (operands[i].streams(Role::write)) context_.write(worker, i, tile, slot.buffers[i]);
    }
    context_.advance(tile);
  }

  const PassContext& context_;
  Merger& merger_;
  std::vector<Slot> slots_;
};

}  // namespace

std::unique_ptr<Pipeline> direct_pipeline(const PipelineResources& resources) {
  return std::make_unique<DirectPipeline>(resources);
}

}  // namespace headrace::exec
