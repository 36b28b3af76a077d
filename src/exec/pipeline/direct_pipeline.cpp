#include "exec/pipeline/pipeline.hpp"

namespace headrace::exec {
namespace {

using plan::Residence;
using plan::Role;

/// Whether it loads its first operand and writes that to its second, of which one or both stream.
bool only_copies(const plan::Pass& pass) {
  const auto* kernel = std::get_if<plan::FusedKernel>(&pass.computation);
  const auto& operands = pass.operands;
  return kernel != nullptr && kernel->tape.size() == 1 && operands.size() == 2 &&
         kernel->tape[0].code == plan::Instruction::Code::load && kernel->tape[0].operand == 0 &&
         operands[1].role == Role::write &&
         (operands[0].streams(Role::read) || operands[1].streams(Role::write));
}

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
    if (only_copies_ && copy_straight(worker, slot, task, tile)) return context_.advance(tile);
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

  /// A tile that is one stretch on both sides is read into a window, or written from where it is.
  /// Returns whether it was.
  bool copy_straight(const Worker& worker, const Slot& slot, const Box& task,
                     const Box& tile) const {
    const auto& operands = context_.pass.operands;
    const auto launch = context_.launch_for(task, tile, tile, slot.buffers, nullptr);
    if (std::ranges::any_of(launch.arguments,
                            [](const Argument& each) { return each.strides != Shape{1}; }))
      return false;
    const bool writes = operands[1].streams(Role::write);
    auto* place = launch.arguments[writes ? 0 : 1].at({0}, operands[0].item_bytes);
    if (operands[0].streams(Role::read)) context_.read(worker, 0, tile, place);
    if (writes) context_.write(worker, 1, tile, place);
    return true;
  }

  const PassContext& context_;
  Merger& merger_;
  std::vector<Slot> slots_;
  bool only_copies_ = only_copies(context_.pass);
};

}  // namespace

std::unique_ptr<Pipeline> direct_pipeline(const PipelineResources& resources) {
  return std::make_unique<DirectPipeline>(resources);
}

}  // namespace headrace::exec
